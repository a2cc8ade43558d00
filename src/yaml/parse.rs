//! Builds nodes from the parser's events: anchors, merge keys, tags and limits.

use std::collections::HashMap;
use std::sync::Arc;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, ScanError, StrInput, Tag};
use indexmap::IndexMap;
use minijinja::Value;

use super::{Entry, Kind, Node, resolve_plain};
use crate::limits;
use crate::problem::{Problem, Result};
use crate::source::{Position, Source};

#[derive(Default)]
pub struct Parsed {
    /// An empty document is a null node.
    pub documents: Vec<Node>,
    /// Keys given twice with different values. The node holds the last, as in Ansible.
    pub duplicates: Vec<Problem>,
}

pub fn parse(source: &Arc<Source>) -> Result<Parsed> {
    parse_as(source, false)
}

fn parse_as(source: &Arc<Source>, is_json: bool) -> Result<Parsed> {
    let options = granit_parser::options! { block_scalar_eof_without_line_feed: true };
    let parser = Parser::new_from_str_with_options(&source.text, options);
    let mut builder = Builder {
        source,
        parser,
        is_json,
        anchors: HashMap::new(),
        duplicates: Vec::new(),
        total: Size::default(),
        aliased: Size::default(),
        deepest: 0,
    };
    let mut documents = Vec::new();
    loop {
        match builder.next()? {
            (Event::StreamEnd { .. }, _) => return Ok(Parsed { documents, duplicates: builder.duplicates }),
            (event, at) if event.is_node() => documents.push(builder.node(event, at, 0, false)?),
            _ => {}
        }
    }
}

/// Parses a file that holds one document, apart from empty ones. Returns it with its duplicate keys.
pub fn parse_one(source: &Arc<Source>) -> Result<(Node, Vec<Problem>)> {
    let is_json = serde_json::from_str::<serde::de::IgnoredAny>(&source.text).is_ok();
    let Parsed { documents, duplicates } = parse_as(source, is_json)?;
    let mut documents = documents.into_iter().filter(|document| !document.is_null());
    let first = documents.next().unwrap_or_else(|| Node::scalar((), &source.at(0)));
    match documents.next() {
        None => Ok((first, duplicates)),
        Some(second) => Err(Problem::new("a second YAML document starts here, and this file can hold only one")
            .at(&second.at)
            .hint("remove the `---` line above it")),
    }
}

/// How much a node holds once its aliases are expanded.
#[derive(Clone, Copy, Default)]
struct Size {
    values: usize,
    bytes: usize,
}

struct Anchor {
    node: Node,
    size: Size,
    height: usize,
}

struct Builder<'a> {
    source: &'a Arc<Source>,
    parser: Parser<'a, StrInput<'a>>,
    /// In a file that is JSON, `1e-7` is a number. In YAML it is text.
    is_json: bool,
    anchors: HashMap<usize, Anchor>,
    duplicates: Vec<Problem>,
    total: Size,
    aliased: Size,
    deepest: usize,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<(Event<'a>, Position)> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, self.source.at(span.start.byte_offset().unwrap_or_default()))),
            Some(Err(error)) => Err(syntax_problem(self.source, &error)),
            None => Err(Problem::new("the YAML ends too early").at(&self.source.at(self.source.text.len()))),
        }
    }

    fn node(&mut self, event: Event<'a>, at: Position, depth: usize, is_unsafe: bool) -> Result<Node> {
        if let Some(id) = event.alias_id() {
            return self.alias(id, &at, depth);
        }
        let (before, deepest_before) = (self.total, std::mem::take(&mut self.deepest));
        self.reach(depth, &at)?;
        self.total.values += 1;
        let tag = event.tag().map(tag_name);
        let is_unsafe = is_unsafe || tag.as_deref() == Some("!unsafe");
        let kind = match &event {
            Event::Scalar { value, style, .. } => {
                self.total.bytes += value.len();
                let may_be_float =
                    self.is_json && matches!(style, ScalarStyle::Plain { .. }) && value.contains(['e', 'E']);
                scalar(value, *style, tag.as_deref().or(may_be_float.then_some("!!float")), is_unsafe)
                    .map_err(|problem| problem.at(&at))?
            }
            Event::SequenceStart { .. } => Kind::List(self.children(depth, is_unsafe)?.into()),
            _ => {
                let children = self.children(depth, is_unsafe)?;
                self.map(children)?
            }
        };
        let node = Node { kind, at };
        if let Some(id) = event.anchor_id() {
            let size = Size { values: self.total.values - before.values, bytes: self.total.bytes - before.bytes };
            self.anchors.insert(id, Anchor { node: node.clone(), size, height: self.deepest - depth });
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(node)
    }

    fn reach(&mut self, depth: usize, at: &Position) -> Result<()> {
        self.deepest = self.deepest.max(depth);
        if depth > limits::NESTING {
            return Err(Problem::new(format!("the YAML is nested past the limit of {} levels", limits::NESTING)).at(at));
        }
        Ok(())
    }

    fn alias(&mut self, id: usize, at: &Position, depth: usize) -> Result<Node> {
        let anchor = self.anchors.get(&id).ok_or_else(|| Problem::new("this alias is inside its own anchor").at(at))?;
        let (node, height) = (anchor.node.clone(), anchor.height);
        for size in [&mut self.total, &mut self.aliased] {
            size.values += anchor.size.values;
            size.bytes += anchor.size.bytes;
        }
        if self.aliased.values > limits::ALIAS_VALUES || self.aliased.bytes > limits::ALIAS_BYTES {
            let (values, megabytes) = (limits::ALIAS_VALUES, limits::ALIAS_BYTES >> 20);
            return Err(
                Problem::new(format!("aliases expand past the limit of {values} values or {megabytes} MiB")).at(at)
            );
        }
        self.reach(depth + height, at)?;
        Ok(node)
    }

    fn children(&mut self, depth: usize, is_unsafe: bool) -> Result<Vec<Node>> {
        let mut children = Vec::new();
        loop {
            match self.next()? {
                (event, at) if event.is_node() => children.push(self.node(event, at, depth + 1, is_unsafe)?),
                _ => return Ok(children),
            }
        }
    }

    fn map(&mut self, children: Vec<Node>) -> Result<Kind> {
        let mut merged = IndexMap::new();
        let mut own: IndexMap<Value, Entry> = IndexMap::with_capacity(children.len() / 2);
        let mut children = children.into_iter();
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            let Some(name) = key.as_scalar().cloned() else { return Err(compound_key(&key)) };
            if name.as_str() == Some("<<") && key.at.source.text[key.at.offset..].starts_with("<<") {
                // Of several maps, the first wins.
                for map in value.one_or_many().iter().rev() {
                    merged
                        .extend(map.map("what `<<` merges")?.iter().map(|entry| (entry.key.to_value(), entry.clone())));
                }
                continue;
            }
            if let Some(first) = own.get(&name).filter(|first| first.value.to_value() != value.to_value()) {
                self.duplicates.push(duplicate(first, &key));
            }
            own.insert(name, Entry { key, value });
        }
        if merged.is_empty() {
            let entries: Arc<[Entry]> = own.into_values().collect();
            return Ok(tagged_in_json(&entries).unwrap_or(Kind::Map(entries)));
        }
        merged.extend(own);
        Ok(Kind::Map(merged.into_values().collect()))
    }
}

/// How Ansible spells `!unsafe` and `!vault` in JSON, as in what `ansible-inventory` prints.
fn tagged_in_json(entries: &[Entry]) -> Option<Kind> {
    let [only] = entries else { return None };
    match only.name() {
        "__ansible_unsafe" => Some(Kind::Unsafe(only.value.as_str()?.into())),
        "__ansible_vault" => Some(Kind::Vault(only.value.as_str()?.into())),
        _ => None,
    }
}

fn duplicate(first: &Entry, second: &Node) -> Problem {
    let at = &first.key.at;
    let problem = Problem::new(format!("the key `{}` is given twice, with different values", second.to_value()))
        .code("duplicate-key")
        .at(&second.at)
        .hint(format!("keep this or the one at {}; Ansible would silently use the last", at.file_and_line()));
    // The first value is dropped before secrets are gathered, so masking would miss it.
    let mut words =
        at.source.line(at.line()).unwrap_or_default().split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let is_text = first.value.as_scalar().is_none_or(|value| value.as_str().is_some());
    let may_be_secret = words.any(crate::vars::is_password_name) || (is_text && at.source.text.contains("no_log"));
    if may_be_secret { problem } else { problem.related(at, "first given here") }
}

fn tag_name(tag: &Tag) -> String {
    tag.suffix_in_namespace("tag:yaml.org,2002:").map_or_else(|| tag.original(), |suffix| format!("!!{suffix}"))
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&str>, is_unsafe: bool) -> Result<Kind> {
    let value = match tag {
        Some("!vault" | "!vault-encrypted") => return Ok(Kind::Vault(text.into())),
        None | Some("!unsafe") if matches!(style, ScalarStyle::Plain { .. }) => resolve_plain(text),
        None | Some("!unsafe" | "!" | "!!str" | "!!python/unicode" | "!!timestamp" | "!!value") => Value::from(text),
        Some("!!int" | "!!bool" | "!!null") => resolve_plain(text),
        Some("!!float") => text.parse::<f64>().map_or_else(|_| resolve_plain(text), Value::from),
        Some("!!binary") => {
            use base64::Engine;
            let decoded = base64::prelude::BASE64_STANDARD.decode(text.split_whitespace().collect::<String>());
            Value::from_bytes(decoded.map_err(|cause| Problem::new(format!("`!!binary` is not base64: {cause}")))?)
        }
        Some(other) => {
            return Err(Problem::new(format!("unknown YAML tag `{other}`")).hint("quote a value that starts with `!`"));
        }
    };
    Ok(if is_unsafe { Kind::Unsafe(value) } else { Kind::Scalar(value) })
}

const QUOTE_THE_TEMPLATE: &str = "quote a value that starts with `{{`, as in `key: \"{{ name }}\"`";

fn compound_key(key: &Node) -> Problem {
    if key.at.source.text[..key.at.offset].ends_with('{') {
        Problem::new("an unquoted `{{` starts a YAML map, not a template").at(&key.at).hint(QUOTE_THE_TEMPLATE)
    } else {
        key.unexpected("a key", "text or a number")
    }
}

fn syntax_problem(source: &Arc<Source>, error: &ScanError) -> Problem {
    let marker = error.marker();
    let by_characters = || source.text.char_indices().nth(marker.index()).map(|(offset, _)| offset);
    let at = source.at(marker.byte_offset().or_else(by_characters).unwrap_or(source.text.len()));
    let line = source.line(at.line()).unwrap_or_default();
    let problem = Problem::new(format!("invalid YAML: {}", error.info())).code("invalid-yaml").at(&at);
    if line[..line.len() - line.trim_start().len()].contains('\t') {
        problem.hint("this line is indented with a tab; YAML takes only spaces")
    } else if [at.line(), at.line() - 1]
        .into_iter()
        .filter_map(|number| source.line(number))
        .any(|line| line.contains('\u{a0}'))
    {
        problem.hint("there is a no-break space here, as in text copied from a web page; replace it with a plain one")
    } else if line.contains(": {{") || line.contains("- {{") {
        problem.hint(QUOTE_THE_TEMPLATE)
    } else if matches!(error.kind(), ErrorKind::MappingValueNotAllowed) {
        problem.hint("quote a value that holds `: `, and check this line's indentation")
    } else {
        problem
    }
}
