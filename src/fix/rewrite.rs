//! Changes one list's text, and proves by parsing that nothing else changed.

use std::ops::Range;

use super::{BareList, Meaning};
use crate::condition::Condition;
use crate::problem::{Problem, Result};
use crate::source::Source;
use crate::template::{self, Value};
use crate::yaml::{self, Kind, Node};

/// `text` is the file as it is now. It is the same as when `list` was found, up to the list's end.
pub fn rewrite(text: &str, list: &BareList, meaning: Meaning, as_expression: bool) -> Result<String> {
    let (key, start) = (&list.entry.key.at, list.entry.value.at.offset);
    let word = if meaning == Meaning::Any { "any" } else { "all" };
    let expression = as_expression.then(|| expression(list, meaning)).transpose()?;
    let wanted =
        expression.as_ref().map_or_else(|| Value::from_pairs([(word, list.entry.value.to_value())]), Value::from);
    let quoted =
        expression.map(|text| if yaml_keeps(&text) { text } else { template::to_json(&text.into()).to_string() });
    let spliced = |range: Range<usize>, with: &str| format!("{}{with}{}", &text[..range.start], &text[range.end..]);
    let parse =
        |text: &str| yaml::parse(&Source::new(&key.source.path, text.to_owned())).map(|parsed| parsed.documents);
    let before = parse(text)?;
    let is_right = |candidate: &String| {
        parse(candidate).is_ok_and(|after| {
            let masked = |documents: &[Node], found: &mut Vec<Value>| {
                documents.iter().map(|node| without_failed_when(node, key.offset, found)).collect::<Vec<_>>()
            };
            let mut found = Vec::new();
            masked(&before, &mut Vec::new()) == masked(&after, &mut found) && found.first() == Some(&wanted)
        })
    };
    let after_colon = key.offset + text[key.offset..].find(':').map_or(0, |colon| colon + 1);
    let candidates: Vec<String> = match text.get(start..).filter(|_| !list.is_alias()) {
        None => {
            let alias = marked_name(text, after_colon, '*').map(|alias| match &quoted {
                Some(quoted) => {
                    [quoted, &template::to_json(&wanted).to_string()].map(|new| spliced(alias.clone(), new)).into()
                }
                None => vec![spliced(alias.clone(), &format!("{{{word}: {}}}", &text[alias]))],
            });
            alias.unwrap_or_default()
        }
        Some(flow) if flow.starts_with('[') => {
            let ends = flow.match_indices(']').take(100).map(|(offset, _)| start + offset + 1);
            let forms = |end: usize| match &quoted {
                Some(quoted) => {
                    // The line of the closing bracket can hold no comment of the list's.
                    let comments = comments(text, start..start + text[start..end].rfind('\n').unwrap_or(0), list);
                    let line_end = text[end..].find(['\r', '\n']).map_or(text.len(), |length| end + length);
                    let form =
                        |value: &str| spliced(start..line_end, &format!("{value}{}{comments}", &text[end..line_end]));
                    vec![form(quoted), form(&template::to_json(&wanted).to_string())]
                }
                None => vec![spliced(start..end, &format!("{{{word}: {}}}", &text[start..end]))],
            };
            ends.flat_map(forms).collect()
        }
        Some(_) => {
            let block = Block::at(text, key.offset, list);
            vec![match &quoted {
                Some(quoted) => {
                    let anchor = marked_name(text, after_colon, '&');
                    let whole = anchor.map_or(after_colon, |anchor| anchor.end)..block.lines.end;
                    spliced(whole.clone(), &format!(" {quoted}{}", comments(text, whole, list)))
                }
                None => spliced(block.lines.clone(), &block.as_tree(text, word)),
            }]
        }
    };
    candidates.into_iter().find(is_right).ok_or_else(|| {
        Problem::new("this list cannot be rewritten safely").at(key).hint(format!("put it under `{word}:` by hand"))
    })
}

/// The `&anchor` or `*alias` that is next after `from`, if one is.
fn marked_name(text: &str, from: usize, mark: char) -> Option<Range<usize>> {
    let rest = Some(text[from..].trim_start()).filter(|rest| rest.starts_with(mark))?;
    let (start, length) = (text.len() - rest.len(), rest.find([' ', '\t', '\r', '\n', ',', '}', ']']));
    Some(start..start + length.unwrap_or(rest.len()))
}

fn yaml_keeps(text: &str) -> bool {
    text.starts_with(|first: char| first.is_alphabetic() || first == '(') && !text.contains([':', '#', '\n'])
}

fn expression(list: &BareList, meaning: Meaning) -> Result<String> {
    let part = |item: &Node| {
        let text = match item.as_str() {
            Some(text) if !text.contains("{{") => text.trim().to_owned(),
            _ => Condition::parse(item, false)?.map(|condition| condition.text()).unwrap_or_default(),
        };
        Ok(
            if text
                .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
                .any(|word| matches!(word, "or" | "and" | "if"))
            {
                format!("({text})")
            } else {
                text
            },
        )
    };
    Ok(list.items().iter().map(part).collect::<Result<Vec<_>>>()?.join(if meaning == Meaning::Any {
        " or "
    } else {
        " and "
    }))
}

/// The node without any `failed_when`. The value of the one whose key is at `offset` goes into `found`.
fn without_failed_when(node: &Node, offset: usize, found: &mut Vec<Value>) -> Value {
    match &node.kind {
        Kind::List(items) => {
            items.iter().map(|item| without_failed_when(item, offset, found)).collect::<Vec<_>>().into()
        }
        Kind::Map(entries) => {
            found.extend(
                entries
                    .iter()
                    .filter(|entry| entry.key.at.offset == offset && entry.name() == "failed_when")
                    .map(|entry| entry.value.to_value()),
            );
            let others = entries.iter().filter(|entry| entry.name() != "failed_when");
            Value::from_pairs(
                others
                    .map(|entry| (entry.key.to_value(), without_failed_when(&entry.value, offset, found)))
                    .collect::<Vec<_>>(),
            )
        }
        _ => node.to_value(),
    }
}

/// A list with one `-` an item.
struct Block {
    /// From the line after the key's to the end of the last item's, without its line break.
    lines: Range<usize>,
    key_indent: usize,
    dash_indent: usize,
    line_break: &'static str,
}

impl Block {
    fn at(text: &str, key: usize, list: &BareList) -> Self {
        let first = key + text[key..].find('\n').map_or(0, |newline| newline + 1);
        let (mut dash_indent, mut end, mut offset) = (None, first, first);
        for line in text[first..].split_inclusive('\n') {
            let (content, indent) = (line.trim(), line.len() - line.trim_start_matches(' ').len());
            if !content.is_empty() && !content.starts_with('#') {
                let dash = *dash_indent.get_or_insert(indent);
                if indent < dash || (indent == dash && !content.starts_with('-')) {
                    break;
                }
                end = offset + line.trim_end_matches(['\r', '\n']).len();
            }
            offset += line.len();
        }
        let line_break = if text[..first].ends_with("\r\n") { "\r\n" } else { "\n" };
        Self {
            lines: first..end,
            key_indent: list.entry.key.at.column() - 1,
            dash_indent: dash_indent.unwrap_or(0),
            line_break,
        }
    }

    fn as_tree(&self, text: &str, word: &str) -> String {
        let step = Some(self.dash_indent.saturating_sub(self.key_indent)).filter(|step| *step > 0).unwrap_or(2);
        let indented = |line: &str| if line.trim().is_empty() { line.to_owned() } else { " ".repeat(step) + line };
        let items: String = text[self.lines.clone()].split_inclusive('\n').map(indented).collect();
        format!("{}{word}:{}{items}", " ".repeat(self.key_indent + step), self.line_break)
    }
}

/// The comments in a part of the list's text, each after a line break, under the list's key.
fn comments(text: &str, part: Range<usize>, list: &BareList) -> String {
    let line_break = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let indent = " ".repeat(list.entry.key.at.column() - 1);
    let is_in_item = |rest: &str| {
        let rest = rest.trim_end_matches(['"', '\'']);
        list.items().iter().any(|item| item.as_str().is_some_and(|text| text.contains(rest)))
    };
    let comment = |line: &str| {
        let mut starts = line.match_indices('#').map(|(at, _)| at).filter(|at| *at == 0 || line[..*at].ends_with(' '));
        starts
            .find(|at| !is_in_item(line[*at..].split(" #").next().unwrap_or_default().trim_end()))
            .map(|at| format!("{line_break}{indent}{}", &line[at..]))
    };
    text[part].lines().filter_map(comment).collect()
}
