//! The forms that `uri` can send.

use serde_json::Value;

use crate::parameter::python_text;
use crate::{Context, Error, Result, choices, paths};

choices! {
    pub enum Format { Raw = "raw", Json = "json", Form = "form-urlencoded", Multipart = "form-multipart" }
}

impl Format {
    /// The bytes to send, and their `Content-Type`.
    pub fn encode(self, body: Value, context: &Context<'_>) -> Result<(Vec<u8>, Option<String>)> {
        let (text, kind) = match (self, body) {
            (Self::Multipart, body) => return multipart(body, context),
            (Self::Raw, body) => return Ok((python_text(body).into(), None)),
            (Self::Json, Value::String(text)) => (text, "application/json"),
            (Self::Json, body) => (body.to_string(), "application/json"),
            (Self::Form, body) => (form(body)?, "application/x-www-form-urlencoded"),
        };
        Ok((text.into(), Some(kind.to_owned())))
    }
}

fn form(body: Value) -> Result<String> {
    let pairs: Vec<(String, Value)> = match body {
        Value::String(text) => return Ok(text),
        Value::Object(fields) => fields.into_iter().collect(),
        other => serde_json::from_value(other)
            .map_err(|_| Error::usage("a form's `body` is text, a map or a list of pairs"))?,
    };
    let mut form = form_urlencoded::Serializer::new(String::new());
    for (name, value) in pairs {
        let values = if let Value::Array(values) = value { values } else { vec![value] };
        form.extend_pairs(values.into_iter().filter(|value| !value.is_null()).map(|value| (&name, python_text(value))));
    }
    Ok(form.finish())
}

fn multipart(body: Value, context: &Context<'_>) -> Result<(Vec<u8>, Option<String>)> {
    let Value::Object(fields) = body else { return Err(Error::usage("with `form-multipart`, `body` is a map")) };
    let boundary = paths::random_name() + &paths::random_name();
    let escape = |text: &str| text.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
    let mut bytes = Vec::new();
    for (name, part) in fields {
        let text = |key| part.get(key).and_then(Value::as_str);
        let content = match (part.get("content"), text("filename")) {
            _ if !part.is_object() => python_text(part.clone()).into(),
            (Some(content), _) => python_text(content.clone()).into(),
            (None, Some(file)) => std::fs::read(context.controller.find_source("files", file)?)
                .map_err(|cause| Error::io("read", file, &cause))?,
            (None, None) => return Err(Error::usage(format!("the part `{name}` needs `content` or `filename`"))),
        };
        let file = text("filename")
            .map(|file| format!("; filename=\"{}\"", escape(paths::file_name(file))))
            .unwrap_or_default();
        let kind =
            text("mime_type").unwrap_or(if part.is_object() { "application/octet-stream" } else { "text/plain" });
        let (name, kind) = (escape(&name), escape(kind));
        let head = format!(
            "--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"{file}\r\nContent-Type: {kind}\r\n\r\n"
        );
        bytes.extend([head.as_bytes(), &content, b"\r\n"].concat());
    }
    bytes.extend(format!("--{boundary}--\r\n").bytes());
    Ok((bytes, Some(format!("multipart/form-data; boundary={boundary}"))))
}
