use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

/// The values of every Secret in an object, a list of objects or a `List`, both as written and decoded.
pub fn secret_values(object: &Value) -> Vec<String> {
    if let Some(items) = object.as_array().or_else(|| object["items"].as_array()) {
        return items.iter().flat_map(secret_values).collect();
    }
    let values = |field| object[field].as_object().into_iter().flatten().filter_map(|(_, value)| value.as_str());
    let secrets = values("data").flat_map(with_decoded).chain(values("stringData").map(str::to_owned));
    if object["kind"] == "Secret" { secrets.collect() } else { Vec::new() }
}

/// `text`, and what it says if it is base64.
pub fn with_decoded(text: &str) -> impl Iterator<Item = String> {
    let decoded = BASE64_STANDARD.decode(text.trim()).ok().and_then(|bytes| String::from_utf8(bytes).ok());
    std::iter::once(text.to_owned()).chain(decoded)
}
