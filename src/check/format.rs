//! Findings as text, JSON or SARIF.

use serde_json::{Value, json};

use super::Finding;
use crate::report::count;
use crate::{excerpt, source};

pub fn text(findings: &[Finding]) -> String {
    let errors = findings.iter().filter(|finding| finding.is_error).count();
    let all: String = findings
        .iter()
        .map(|finding| excerpt::render_finding(&finding.problem, finding.code, finding.is_error) + "\n\n")
        .collect();
    format!("{all}{}, {}\n", count(errors, "error"), count(findings.len() - errors, "warning"))
}

pub fn json(findings: &[Finding]) -> Value {
    let one = |finding: &Finding| {
        let (problem, at) = (&finding.problem, finding.problem.at.as_ref());
        json!({
            "code": finding.code,
            "level": finding.level(),
            "message": problem.message,
            "repair": problem.advice(),
            "file": at.map(|at| source::display(&at.source.path)),
            "line": at.map(|at| at.line()),
            "column": at.map(|at| at.column()),
            "excerpt": at.and_then(|at| at.source.line(at.line())),
        })
    };
    json!({"version": 1, "findings": findings.iter().map(one).collect::<Vec<_>>()})
}

pub fn sarif(findings: &[Finding]) -> Value {
    const UNSAFE_IN_URI: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let result = |finding: &Finding| {
        let location = finding.problem.at.iter().map(|at| {
            let uri = percent_encoding::utf8_percent_encode(&source::display(&at.source.path), UNSAFE_IN_URI).to_string();
            let region = json!({"startLine": at.line(), "startColumn": at.column(), "snippet": {"text": at.source.line(at.line()).unwrap_or_default()}});
            json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}})
        });
        let message = [Some(finding.problem.message.clone()), finding.problem.advice()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join("\n");
        json!({"ruleId": finding.code, "level": finding.level(), "message": {"text": message}, "locations": location.collect::<Vec<_>>()})
    };
    let codes: std::collections::BTreeSet<&str> = findings.iter().map(|finding| finding.code).collect();
    let driver = json!({"name": "strictplay", "version": env!("CARGO_PKG_VERSION"), "rules": codes.iter().map(|code| json!({"id": code})).collect::<Vec<_>>()});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": findings.iter().map(result).collect::<Vec<_>>()}],
    })
}
