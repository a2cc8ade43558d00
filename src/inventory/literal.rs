//! Python literals, which is what values in an INI inventory are.

use crate::limits;
use crate::source::Position;
use crate::template::Value;
use crate::yaml::{Entry, Kind, Node};

/// The literal that `text` spells, or else the text itself.
pub fn parse(text: &str, at: &Position) -> Node {
    let mut parser = Parser { rest: text, at };
    let node = parser.items(None, 0).and_then(|(mut items, has_comma)| {
        if has_comma { Some(parser.node(Kind::List(items.into()))) } else { items.pop() }
    });
    node.unwrap_or_else(|| Node::scalar(text, at))
}

struct Parser<'a> {
    rest: &'a str,
    at: &'a Position,
}

impl Parser<'_> {
    fn node(&self, kind: Kind) -> Node {
        Node { kind, at: self.at.clone() }
    }

    fn eat(&mut self, symbol: char) -> bool {
        self.rest.trim_start().strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn closes(&mut self, close: Option<char>) -> bool {
        match close {
            Some(close) => self.eat(close),
            None => self.rest.trim().is_empty() || self.eat('#'),
        }
    }

    /// Values up to `close`, and whether any comma stood among them. In a map, keys and values alternate.
    fn items(&mut self, close: Option<char>, depth: usize) -> Option<(Vec<Node>, bool)> {
        let (mut items, mut has_comma) = (Vec::new(), false);
        while !self.closes(close) {
            items.push(self.value(depth)?);
            if close == Some('}') {
                self.eat(':').then_some(())?;
                items.push(self.value(depth)?);
            }
            if !self.eat(',') {
                return self.closes(close).then_some((items, has_comma));
            }
            has_comma = true;
        }
        Some((items, has_comma))
    }

    fn value(&mut self, depth: usize) -> Option<Node> {
        (depth < limits::NESTING).then_some(())?;
        let kind = if self.eat('[') {
            Kind::List(self.items(Some(']'), depth + 1)?.0.into())
        } else if self.eat('(') {
            match self.items(Some(')'), depth + 1)? {
                (mut items, false) if items.len() == 1 => return items.pop(),
                (items, _) => Kind::List(items.into()),
            }
        } else if self.eat('{') {
            let items = self.items(Some('}'), depth + 1)?.0;
            Kind::Map(items.chunks(2).map(|pair| Entry { key: pair[0].clone(), value: pair[1].clone() }).collect())
        } else if let Some(quote) = ['\'', '"'].into_iter().find(|quote| self.eat(*quote)) {
            Kind::Scalar(self.string(quote)?.into())
        } else {
            Kind::Scalar(self.word()?)
        };
        Some(self.node(kind))
    }

    fn string(&mut self, quote: char) -> Option<String> {
        let (mut text, mut letters) = (String::new(), self.rest.chars());
        loop {
            match letters.next()? {
                '\\' => match letters.next()? {
                    'n' => text.push('\n'),
                    't' => text.push('\t'),
                    same @ ('\\' | '\'' | '"') => text.push(same),
                    other => text.extend(['\\', other]),
                },
                letter if letter == quote => break,
                letter => text.push(letter),
            }
        }
        self.rest = letters.as_str();
        Some(text)
    }

    fn word(&mut self) -> Option<Value> {
        let rest = self.rest.trim_start();
        let (word, rest) = rest.split_at(rest.find([',', ':', ']', ')', '}', ' ', '\t']).unwrap_or(rest.len()));
        self.rest = rest;
        let digits = word.trim_start_matches(['-', '+']);
        match word {
            "True" | "False" => Some(Value::from(word == "True")),
            "None" => Some(Value::from(())),
            _ if !digits.starts_with(|first: char| first.is_ascii_digit() || first == '.') => None,
            _ if digits.starts_with("0x") => i64::from_str_radix(&word.replace("0x", ""), 16).ok().map(Value::from),
            _ if digits.contains(['.', 'e', 'E']) => word.parse::<f64>().ok().map(Value::from),
            // Python takes no leading zero, so `0644` stays text.
            _ if digits.starts_with('0') && !digits.trim_start_matches('0').is_empty() => None,
            _ => word.replace('_', "").parse::<i64>().ok().map(Value::from),
        }
    }
}
