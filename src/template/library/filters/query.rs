//! `json_query`.

use minijinja::Value;

use crate::problem::{Problem, Result};
use crate::template::library::{Builtin, Call, define};
use crate::template::value;
use crate::template::value::json::{from_json, to_json};

pub const FILTERS: &[Builtin] = &[define("json_query", "expr", query)];

fn query(call: &Call<'_>) -> Result<Value> {
    let text = call.text("expr")?;
    let failed = |cause: jmespath::JmespathError| Problem::new(format!("the query '{text}' failed: {}", cause.reason));
    let query = jmespath::compile(&quote_bare_literals(&text)).map_err(failed)?;
    let found = query.search(to_json(&value::plain(call.input)?)).map_err(failed)?;
    Ok(from_json(&serde_json::to_value(&*found).unwrap_or_default()))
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
