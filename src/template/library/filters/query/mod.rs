//! `json_query`.

mod functions;
mod search;

use minijinja::Value;

use crate::limits;
use crate::problem::{Problem, Result};
use crate::template::library::{Builtin, Call, define};

pub const FILTERS: &[Builtin] = &[define("json_query", "expr", query)];

fn query(call: &Call<'_>) -> Result<Value> {
    let text = call.text("expr")?;
    // The parser recurses once for each of these.
    if text.matches(['.', '[', '(', '{', '|', '&', '!', '=', '<', '>']).count() > limits::EXPRESSION_DEPTH {
        return Err(Problem::new(format!("the query is past the limit of {} operators", limits::EXPRESSION_DEPTH)));
    }
    let failed =
        |cause: jmespath::JmespathError| Problem::new(format!("the query '{text}' is wrong: {}", cause.reason));
    search::search(&jmespath::parse(&quote_bare_literals(&text)).map_err(failed)?, call.input)
}

/// Python's JMESPath reads `` `word` `` as text, though it is not JSON.
fn quote_bare_literals(query: &str) -> String {
    let (mut out, mut open, mut is_escaped) = (String::new(), None, false);
    for character in query.chars() {
        match open {
            _ if is_escaped => {}
            None if "`'\"".contains(character) => open = Some((character, out.len() + 1)),
            Some((mark, start)) if mark == character => {
                if mark == '`' && serde_json::from_str::<serde_json::Value>(&out[start..].replace("\\`", "`")).is_err()
                {
                    let literal = out.split_off(start);
                    out.extend(["\"", literal.trim_start(), "\""]);
                }
                open = None;
            }
            _ => {}
        }
        is_escaped = character == '\\' && !is_escaped;
        out.push(character);
    }
    out
}
