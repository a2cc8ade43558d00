//! Mistakes that Ansible lets pass, and that make a condition quietly wrong.

use minijinja::Value;
use minijinja::value::ValueKind;

use super::Render;
use crate::problem::{Problem, Result};
use crate::template::{SharedScope, value};

pub(super) fn truth(tested: &Value, render: &Render, is_in_if: bool) -> Result<bool> {
    let words: &[&str] = match (render.is_condition, is_in_if) {
        (true, _) => &["false", "no", "off"],
        (false, true) => &["false"],
        (false, false) => &[],
    };
    if let Some(text) = tested.as_str()
        && words.iter().any(|word| word.eq_ignore_ascii_case(text.trim()))
        && render.scope.is_strict()
    {
        return Err(Problem::new(format!(
            "the text '{text}' is tested for truth, and any text but empty text is true"
        ))
        .hint("add `| bool` to read it as a boolean"));
    }
    value::truth(tested)
}

/// Refuses to compare an exit code with text, or with a list that holds text.
pub fn check_rc(left: &Value, right: &Value, scope: &SharedScope) -> Result<()> {
    let text_in = |side: &Value| match side.kind() {
        ValueKind::Seq => side.try_iter().ok()?.find(|item| item.as_str().is_some()),
        _ => side.as_str().map(Value::from),
    };
    let text =
        [(left, right), (right, left)].into_iter().find_map(|(rc, other)| text_in(other).filter(|_| rc.is_number()));
    match text.filter(|_| scope.is_strict()) {
        Some(text) => Err(Problem::new(format!("`rc` is a number, but is compared with the text '{text}'"))
            .hint("remove the quotes, or add `| int` to the text")),
        None => Ok(()),
    }
}
