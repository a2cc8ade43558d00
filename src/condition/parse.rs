use std::sync::Arc;

use strictplay_modules::parameter::parse_bool;

use super::words::{Word, words};
use super::{Condition, Leaf, Tree};
use crate::limits;
use crate::problem::{Problem, Result};
use crate::template::{Expression, is_template};
use crate::yaml::{Kind, Node};

type Branch = Tree<Arc<Leaf>>;

impl Condition {
    /// `None` for an empty value or list, which is no condition at all.
    pub fn parse(node: &Node, strict: bool) -> Result<Option<Self>> {
        if node.one_or_many().is_empty() || node.as_str().is_some_and(|text| text.trim().is_empty()) {
            return Ok(None);
        }
        Ok(Some(Self { tree: branch(node, strict)?, at: node.at.clone() }))
    }
}

fn branch(node: &Node, strict: bool) -> Result<Branch> {
    let branches = |list: &Node, key: &str| match list.one_or_many() {
        [] => Err(Problem::new(format!("`{key}` needs at least one condition")).at(&list.at)),
        items => items.iter().map(|item| branch(item, strict)).collect::<Result<Vec<_>>>(),
    };
    match &node.kind {
        Kind::List(items) if items.len() == 1 => branch(&items[0], strict),
        Kind::List(_) => branches(node, "all").map(Tree::All),
        Kind::Map(entries) => match &entries[..] {
            [entry] if entry.name() == "any" => branches(&entry.value, "any").map(Tree::Any),
            [entry] if entry.name() == "all" => branches(&entry.value, "all").map(Tree::All),
            [entry] if entry.name() == "not" => Ok(Tree::Not(Box::new(branch(&entry.value, strict)?))),
            _ => Err(Problem::new("a condition that is a map has one key: `any`, `all` or `not`")
                .at(&node.at)
                .hint("nest one inside the other to combine them, and quote an expression that holds `: `")),
        },
        _ if node.is_null() => Err(Problem::new("this condition is empty").at(&node.at)),
        _ => match node.as_str() {
            Some(text) => expression(node, text, strict),
            None if node.as_scalar().is_none() => Err(node.unexpected("a condition", "an expression")),
            None => Ok(constant(node.to_value().is_true())),
        },
    }
}

fn constant(value: bool) -> Branch {
    Tree::Leaf(Arc::new(Leaf::constant(value)))
}

fn expression(node: &Node, text: &str, strict: bool) -> Result<Branch> {
    let trimmed = text.trim();
    if let ("true" | "True" | "false" | "False", Some(value)) = (trimmed, parse_bool(trimmed)) {
        return Ok(constant(value));
    }
    let inner =
        trimmed.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}")).filter(|inner| !inner.contains("{{"));
    let start = text.len() - text.trim_start().len() + if inner.is_some() { 2 } else { 0 };
    let body = inner.unwrap_or(trimmed);
    let all = words(body);
    if let Err(problem) = Expression::compile(body, &node.position_of(start)) {
        let has_braces = all.windows(2).any(|pair| pair[0].text == "{" && pair[1].text == "{");
        let problem =
            if has_braces { problem.hint("a condition is already an expression: remove the `{{ }}`") } else { problem };
        return Ok(Tree::Leaf(Arc::new(Leaf::broken(trimmed, problem))));
    }
    Splitter { node, body, start, strict, in_braces: inner.is_some() }.split(&all, 0)
}

struct Splitter<'a> {
    node: &'a Node,
    body: &'a str,
    /// Where `body` starts in the node's text.
    start: usize,
    strict: bool,
    in_braces: bool,
}

impl Splitter<'_> {
    fn split(&self, words: &[Word<'_>], level: usize) -> Result<Branch> {
        let (Some(first), Some(last)) = (words.first(), words.last()) else {
            return Err(Problem::new("this condition is incomplete").at(&self.node.at));
        };
        let is_outer = |index: usize, text: &str| {
            let is_attribute = index > 0 && words[index - 1].text == ".";
            words[index].depth == first.depth && words[index].text == text && !is_attribute
        };
        let has_outer = |text: &str| (0..words.len()).any(|index| is_outer(index, text));
        if level > limits::NESTING || has_outer("if") || has_outer(",") {
            return self.leaf(words);
        }
        for (operator, join) in [("or", Tree::Any as fn(_) -> _), ("and", Tree::All)] {
            if has_outer(operator) {
                let ends = (0..words.len()).filter(|index| is_outer(*index, operator)).chain([words.len()]);
                let mut from = 0;
                let parts = ends.map(|end| self.split(&words[std::mem::replace(&mut from, end + 1)..end], level + 1));
                return parts.collect::<Result<Vec<_>>>().map(join);
            }
        }
        if first.text == "not" {
            return Ok(Tree::Not(Box::new(self.split(&words[1..], level + 1)?)));
        }
        match words {
            [_, inside @ .., _]
                if first.text == "("
                    && last.text == ")"
                    && !inside.is_empty()
                    && inside.iter().all(|word| word.depth > first.depth) =>
            {
                self.split(inside, level + 1)
            }
            _ => self.leaf(words),
        }
    }

    fn leaf(&self, words: &[Word<'_>]) -> Result<Branch> {
        let (from, to) = (words.first().map_or(0, |word| word.offset), words.last().map_or(0, Word::end));
        let (text, at) = (&self.body[from..to], self.node.position_of(self.start + from));
        if let [only] = words
            && only.quoted().is_some()
            && self.strict
            && text.len() == self.body.trim().len()
        {
            return Err(Problem::new("this condition is only a quoted string, so it is always true")
                .at(&at)
                .hint("remove the inner quotes"));
        }
        if let Some(number) = rc_compared_with_text(words).filter(|_| self.strict) {
            return Err(Problem::new("an `rc` is a number, so it never equals text")
                .at(&at)
                .hint(format!("write {number} without the quotes")));
        }
        let expression = Expression::compile(&self.with_templates_opened(words), &at)?;
        let is_indirect = self.in_braces && text.len() == self.body.trim().len();
        Ok(Tree::Leaf(Arc::new(Leaf::new(text, expression, &at, is_indirect))))
    }

    /// Ansible renders `'{{ name }}'` inside a condition. This spells it `('' ~ (name) ~ '')`.
    fn with_templates_opened(&self, words: &[Word<'_>]) -> String {
        let (mut text, mut done) = (String::new(), words.first().map_or(0, |word| word.offset));
        for word in words {
            text.push_str(&self.body[done..word.offset]);
            done = word.end();
            let is_paired = word.text.matches("{{").count() == word.text.matches("}}").count();
            if word.quoted().is_some_and(is_template) && is_paired && !self.in_braces {
                let quote = &word.text[..1];
                let opened = word.text.replace("{{", &format!("{quote} ~ (")).replace("}}", &format!(") ~ {quote}"));
                text.push_str(&format!("({opened})"));
            } else {
                text.push_str(word.text);
            }
        }
        text
    }
}

fn rc_compared_with_text<'a>(words: &[Word<'a>]) -> Option<&'a str> {
    let is_operator = |word: &Word<'_>| matches!(word.text, "==" | "!=" | "<" | ">" | "<=" | ">=" | "in" | "not");
    let (left, rest) = words.split_at(words.iter().position(is_operator)?);
    let right = &rest[rest.iter().take_while(|word| is_operator(word)).count()..];
    let is_rc = |side: &[Word<'_>]| match side {
        [.., dot, name] if dot.text == "." => name.text == "rc",
        [_, .., open, name, close] => open.text == "[" && name.quoted() == Some("rc") && close.text == "]",
        _ => false,
    };
    let text = |side: &[Word<'a>]| match side {
        [only] => only.quoted(),
        [open, items @ .., close] if matches!((open.text, close.text), ("[", "]") | ("(", ")")) => {
            let is_literal = |word: &Word<'_>| word.text == "," || word.quoted().is_some();
            items.first()?.quoted().filter(|_| items.iter().all(is_literal))
        }
        _ => None,
    };
    [(left, right), (right, left)].into_iter().find_map(|(rc, other)| text(other).filter(|_| is_rc(rc)))
}
