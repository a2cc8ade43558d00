use minijinja::Value;
use minijinja::formatting::FormatStyle;

use crate::problem::Result;
use crate::template::library::methods::text as methods;
use crate::template::library::regex::{compile, gave_up};
use crate::template::library::{Builtin, Call, define};
use crate::template::value;

pub const FILTERS: &[Builtin] = &[
    define("lower", "", |call| Ok(call.input_text()?.to_lowercase().into())),
    define("upper", "", |call| Ok(call.input_text()?.to_uppercase().into())),
    define("string", "", |call| call.input_text().map(Value::from)),
    define("trim", "chars", |call| methods::strip(call, true, true)),
    define("replace", "old new count", methods::replace),
    define("split", "sep maxsplit", |call| methods::split(call, false)),
    define("format", "* **", |call| methods::format(call, FormatStyle::Printf)),
    define("center", "width", methods::center),
    define("quote", "", |call| Ok(quote(&if call.input.is_none() { "".into() } else { call.input_text()? }).into())),
    define("capitalize", "", |call| Ok(methods::recase(&call.input_text()?, |previous, _| previous.is_none()).into())),
    define("title", "", |call| {
        let starts_word =
            |previous: Option<char>, _| previous.is_none_or(|own| own.is_whitespace() || "-({[<".contains(own));
        Ok(methods::recase(&call.input_text()?, starts_word).into())
    }),
    define("wordcount", "", |call| {
        Ok(call
            .input_text()?
            .split(|own: char| !own.is_alphanumeric() && own != '_')
            .filter(|word| !word.is_empty())
            .count()
            .into())
    }),
    define("safe", "", |call| value::text(call.input).map(Value::from_safe_string)),
    define("escape", "", escape),
    define("e", "", escape),
    define("forceescape", "", |call| Ok(Value::from_safe_string(value::escape_html(&call.input_text()?)))),
    define("striptags", "", strip_tags),
    define("xmlattr", "autospace", |call| {
        let mut out = String::new();
        for (name, item) in value::entries(call.input)?.iter().filter(|(_, item)| !item.is_none()) {
            let [name, item] = [value::text(name)?, value::text(item)?].map(|text| value::escape_html(&text));
            out += &format!(" {name}=\"{item}\"");
        }
        Ok(if call.flag_or("autospace", true) { &out } else { out.trim_start() }.into())
    }),
];

/// Python's `shlex.quote`, whose exact output ends up in files.
fn quote(text: &str) -> String {
    let is_safe = !text.is_empty() && text.chars().all(|own| own.is_ascii_alphanumeric() || "_@%+=:,./-".contains(own));
    if is_safe { text.to_owned() } else { format!("'{}'", text.replace('\'', r#"'"'"'"#)) }
}

fn escape(call: &Call<'_>) -> Result<Value> {
    Ok(if call.input.is_safe() {
        call.input.clone()
    } else {
        Value::from_safe_string(value::escape_html(&call.input_text()?))
    })
}

fn strip_tags(call: &Call<'_>) -> Result<Value> {
    let (tags, text) = (compile("<!--.*?-->|<.*?>", "s", ("", ""))?, call.input_text()?);
    let bare = tags.regex().split(&text).collect::<Result<String, _>>().map_err(gave_up)?;
    let entities = [
        ("&lt;", "<"),
        ("&gt;", ">"),
        ("&quot;", "\""),
        ("&#34;", "\""),
        ("&#39;", "'"),
        ("&nbsp;", "\u{a0}"),
        ("&amp;", "&"),
    ];
    let words = bare.split_whitespace().collect::<Vec<_>>().join(" ");
    Ok(entities.iter().fold(words, |text, (entity, character)| text.replace(entity, character)).into())
}
