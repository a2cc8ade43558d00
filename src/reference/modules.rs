//! What each module takes, in words.

use std::fmt::Write;

use strictplay_modules::Signature;
use strictplay_modules::parameter::{Kind, Parameter};

use crate::playbook::builtin;

fn sorted() -> Vec<&'static Signature> {
    let mut all: Vec<_> = builtin::signatures().collect();
    all.sort_by_key(|signature| signature.short_name());
    all
}

/// A doc comment on one line.
pub fn prose(doc: &str) -> String {
    doc.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn kind(kind: Kind) -> String {
    match kind {
        Kind::Any => "any".to_owned(),
        Kind::Bool => "boolean".to_owned(),
        Kind::Integer => "integer".to_owned(),
        Kind::Number => "number".to_owned(),
        Kind::Text => "text".to_owned(),
        Kind::Map => "map".to_owned(),
        Kind::List(item) => format!("list of {}", self::kind(*item)),
        Kind::Choice(words) => format!("one of {}", words.join(", ")),
    }
}

fn traits(parameter: &Parameter) -> String {
    let default = parameter.default.map(|default| format!("default {}", prose(default)));
    let marks =
        [(parameter.required, "required"), (parameter.secret, "masked")].map(|(is, word)| is.then(|| word.to_owned()));
    [Some(kind(parameter.kind)), default].into_iter().chain(marks).flatten().collect::<Vec<_>>().join("; ")
}

fn footnotes(signature: &Signature) -> String {
    let free_form = signature.free_form.map(|name| format!("`{}: TEXT` gives `{name}`.\n", signature.short_name()));
    let passed_on = Some(signature.unsupported).filter(|names| !names.is_empty());
    let passed_on =
        passed_on.map(|names| format!("These parameters need Ansible's own module: {}.\n", names.join(", ")));
    format!(
        "Full names: {}.\n{}{}",
        signature.names.join(", "),
        free_form.unwrap_or_default(),
        passed_on.unwrap_or_default()
    )
}

pub fn module_list() -> String {
    let line = |signature: &Signature| {
        let doc = prose(signature.doc);
        format!("{:<24} {}\n", signature.short_name(), doc.split_inclusive(". ").next().unwrap_or_default().trim_end())
    };
    sorted().into_iter().map(line).collect()
}

pub fn module_page(signature: &Signature) -> String {
    let mut page = format!(
        "{}\n\n{}\n{}",
        signature.short_name(),
        signature.doc.replace("\n ", "\n").trim_start(),
        footnotes(signature)
    );
    for parameter in (signature.parameters)() {
        let names = parameter.names().collect::<Vec<_>>().join(", ");
        _ = write!(
            page,
            "\n  {names} ({})\n      {}\n",
            traits(parameter),
            parameter.doc.trim().replace("\n ", "\n      ")
        );
    }
    page
}

pub fn modules_markdown() -> String {
    let mut page = "# Modules\n\nGenerated from the code. `strictplay doc MODULE` prints the same.\n".to_owned();
    for signature in sorted() {
        _ = write!(page, "\n## {}\n\n{}\n\n{}", signature.short_name(), prose(signature.doc), footnotes(signature));
        for (index, parameter) in (signature.parameters)().into_iter().enumerate() {
            page += if index == 0 { "\n| Parameter | Type | Meaning |\n|---|---|---|\n" } else { "" };
            let names = parameter.names().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
            _ = writeln!(page, "| {names} | {} | {} |", traits(parameter), prose(parameter.doc).replace('|', "\\|"));
        }
    }
    page
}
