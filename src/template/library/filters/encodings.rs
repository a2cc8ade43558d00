//! JSON, YAML, base64 and vault text.

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE};
use minijinja::Value;

use crate::problem::{Problem, Result};
use crate::source::Source;
use crate::template::library::call::{fail, list};
use crate::template::library::{Builtin, Call, define};
use crate::template::value;
use crate::template::value::json::{Layout, from_json, with_long_numbers_quoted};
use crate::{vault, yaml};

const JSON: &str = "indent sort_keys ensure_ascii separators skipkeys allow_nan \
    check_circular vault_to_text preprocess_unsafe profile";
const YAML: &str = "indent width default_flow_style default_style sort_keys explicit_start explicit_end \
    allow_unicode canonical line_break encoding vault_behavior";

pub const FILTERS: &[Builtin] = &[
    define("from_json", "* profile", |call| {
        let text = call.input.as_str().ok_or_else(|| value::expected("text", call.input))?;
        let parsed = serde_json::from_str(&with_long_numbers_quoted(text))
            .map_err(|cause| Problem::new(format!("the text is not JSON: {cause}")))?;
        Ok(from_json(&parsed))
    }),
    define("to_json", JSON, |call| to_json(call, None, false).map(Value::from)),
    define("to_nice_json", JSON, |call| to_json(call, Some(4), true).map(Value::from)),
    define("tojson", "indent", |call| {
        let escape = |text: String, mark: char| text.replace(mark, &format!("\\u{:04x}", mark as u32));
        Ok(Value::from_safe_string("<>&'".chars().fold(to_json(call, None, true)?, escape)))
    }),
    define("from_yaml", "", |call| match call.input.as_str().map(documents).transpose()?.as_deref() {
        None => Ok(call.input.clone()),
        Some([]) => Ok(().into()),
        Some([only]) => Ok(only.clone()),
        Some(_) => Err(Problem::new("the text holds several YAML documents").hint("use `from_yaml_all`")),
    }),
    define("from_yaml_all", "", |call| match call.input.as_str() {
        Some(text) => documents(text).map(list),
        None => Ok(if call.input.is_none() { list::<Value>([]) } else { call.input.clone() }),
    }),
    define("to_yaml", YAML, |call| to_yaml(call, 2, None)),
    define("to_nice_yaml", YAML, |call| to_yaml(call, 4, Some(false))),
    define("b64encode", "encoding urlsafe", |call| {
        let bytes = match call.input.as_bytes().filter(|_| call.input.as_str().is_none()) {
            Some(bytes) => bytes.to_vec(),
            None => encode(&call.input_text()?, &encoding(call)?)?,
        };
        Ok(if call.flag("urlsafe") { BASE64_URL_SAFE } else { BASE64_STANDARD }.encode(bytes).into())
    }),
    define("b64decode", "encoding urlsafe", from_base64),
    define("vault", "secret salt vault_id wrap_object", |call| {
        let (text, secret, id) =
            (call.input_text()?, call.text("secret")?, call.text_or("vault_id", "filter_default")?);
        let (text, secret, id) = (text.as_bytes(), secret.as_bytes(), Some(&*id));
        match call.get("salt") {
            Some(_) => vault::encrypt_with_salt(text, secret, id, call.text("salt")?.as_bytes()).map(Value::from),
            None => call.draw(|| vault::encrypt(text, secret, id).map(Value::from)),
        }
    }),
    define("unvault", "secret vault_id", |call| {
        let text = call.input_text()?;
        if !vault::is_vault(text.as_bytes()) {
            return Ok(text.into());
        }
        let secret = vault::decrypt(text.as_bytes(), call.text("secret")?.as_bytes())?;
        call.scope.keep_secret(&String::from_utf8_lossy(&secret));
        Ok(text_or_bytes(secret))
    }),
];

fn to_json(call: &Call<'_>, indent: Option<i64>, sort_keys: bool) -> Result<String> {
    let indent = match (call.given("indent"), indent) {
        (Some(given), _) if given.is_none() => None,
        (Some(given), _) if given.as_str().is_some() => Some(given.to_string()),
        (None, None) => None,
        _ => Some(" ".repeat(call.size_or("indent", indent.unwrap_or_default())?)),
    };
    let separators = call.get("separators").map(value::items).transpose()?;
    let (comma, colon) = match separators.as_deref() {
        Some([comma, colon]) => (comma.to_string(), colon.to_string()),
        Some(_) => return fail("`separators` is a pair such as (',', ':')"),
        None => {
            (if indent.is_some() || call.name() == "to_nice_json" { "," } else { ", " }.to_owned(), ": ".to_owned())
        }
    };
    let (sort_keys, ascii_only) = (call.flag_or("sort_keys", sort_keys), call.flag_or("ensure_ascii", true));
    Layout { indent, comma, colon, sort_keys, ascii_only }.dump(call.input)
}

pub fn documents(text: &str) -> Result<Vec<Value>> {
    // The text may be secret, so the problem gives its line but does not point into it.
    let parsed = yaml::parse(&Source::new("", text.to_owned())).map_err(|problem| {
        Problem::new(format!(
            "{}, on line {} of the text",
            problem.message,
            problem.at.as_ref().map_or(1, |at| at.line())
        ))
    })?;
    Ok(parsed.documents.iter().map(yaml::Node::to_value).collect())
}

fn to_yaml(call: &Call<'_>, indent: i64, flow: Option<bool>) -> Result<Value> {
    let number = |name, default: i64| {
        call.get(name).map_or(Ok(default as i32), |given| value::float(given).map(|number| number as i32))
    };
    let style = yaml::Style {
        indent: number("indent", indent)?,
        width: number("width", 80)?,
        flow: call.given("default_flow_style").map_or(flow, |given| (!given.is_none()).then(|| given.is_true())),
        sort_keys: call.flag_or("sort_keys", true),
        explicit_start: call.flag("explicit_start"),
        explicit_end: call.flag("explicit_end"),
        unicode: call.flag_or("allow_unicode", true),
        canonical: call.flag("canonical"),
        quote: call.text_or("default_style", "")?.chars().next(),
    };
    Ok(yaml::emit(&value::plain(call.input)?, &style)?.replace('\n', &call.text_or("line_break", "\n")?).into())
}

fn encoding(call: &Call<'_>) -> Result<String> {
    Ok(call.text_or("encoding", "utf8")?.to_lowercase().replace(['-', '_'], ""))
}

fn encode(text: &str, encoding: &str) -> Result<Vec<u8>> {
    match encoding {
        "utf8" | "ascii" => Ok(text.into()),
        "utf16le" => Ok(text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        "utf16be" => Ok(text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        "utf16" => encode(&format!("\u{feff}{text}"), "utf16le"),
        "latin1" | "iso88591" => {
            text.chars().map(|own| u8::try_from(own).or_else(|_| fail("the text is not Latin-1"))).collect()
        }
        other => fail(format!("the encoding `{other}` is not supported")),
    }
}

pub fn decode(bytes: Vec<u8>, encoding: &str) -> Result<Value> {
    let wide = |unit: fn([u8; 2]) -> u16| {
        let text = String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>());
        Ok(text.trim_start_matches('\u{feff}').into())
    };
    match encoding.to_lowercase().replace(['-', '_'], "").as_str() {
        "utf8" | "ascii" => Ok(text_or_bytes(bytes)),
        "utf16le" | "utf16" => wide(u16::from_le_bytes),
        "utf16be" => wide(u16::from_be_bytes),
        "latin1" | "iso88591" => Ok(bytes.into_iter().map(char::from).collect::<String>().into()),
        other => fail(format!("the encoding `{other}` is not supported")),
    }
}

/// What is not UTF-8 stays bytes, so that `b64encode` gives it back whole.
fn text_or_bytes(bytes: Vec<u8>) -> Value {
    String::from_utf8(bytes).map_or_else(|error| Value::from_bytes(error.into_bytes()), Value::from)
}

fn from_base64(call: &Call<'_>) -> Result<Value> {
    use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
    let (alphabet, marks) =
        if call.flag("urlsafe") { (base64::alphabet::URL_SAFE, "-_") } else { (base64::alphabet::STANDARD, "+/") };
    let digits: String = call
        .input_text()?
        .chars()
        .filter(|own| own.is_ascii_alphanumeric() || *own == '=' || marks.contains(*own))
        .collect();
    let lenient = GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::RequireCanonical);
    let bytes = GeneralPurpose::new(&alphabet, lenient).decode(digits).or_else(|_| fail("the text is not base64"))?;
    decode(bytes, &encoding(call)?)
}
