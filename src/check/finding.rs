use crate::problem::Problem;

pub struct Finding {
    pub problem: Problem,
    pub code: &'static str,
    /// A run would refuse it.
    pub is_error: bool,
}

impl Finding {
    pub fn new(problem: Problem, is_error: bool) -> Self {
        Self { code: problem.code.unwrap_or("invalid"), problem, is_error }
    }

    pub fn level(&self) -> &'static str {
        if self.is_error { "error" } else { "warning" }
    }

    /// By `# noqa: CODE` on its line or beside a keyword of its task, or in a comment just above its line or the task.
    pub fn is_silenced(&self) -> bool {
        let Some(at) = &self.problem.at else { return false };
        let text = |line: usize| at.source.line(line).unwrap_or_default();
        let indent = |line: usize| text(line).len() - text(line).trim_start().len();
        let starts_the_task = |line: &usize| {
            let key = text(*line).trim_start().strip_prefix("- ").and_then(|item| item.split_whitespace().next());
            key.is_some_and(|key| key.ends_with(':')) && (*line == at.line() || indent(*line) < indent(at.line()))
        };
        // ansible-lint's name for it.
        let names = [self.code, if self.code == "ignored-result" { "ignore-errors" } else { self.code }];
        let names_it = |line: usize| {
            let codes = text(line).split_once("# noqa").map(|(_, codes)| codes);
            codes.is_some_and(|codes| codes.split([' ', ',', ':']).any(|code| names.contains(&code)))
        };
        let is_marked =
            |line: usize| names_it(line) || (text(line - 1).trim_start().starts_with('#') && names_it(line - 1));
        let is_in_task = |first: usize| {
            let is_inside = |line: &usize| indent(*line) > indent(first) && !text(*line).trim_start().starts_with('#');
            let key_indent = indent(first) + "- ".len();
            let rest = (first + 1..).take_while(is_inside);
            is_marked(first) || rest.filter(|line| indent(*line) == key_indent).any(names_it)
        };
        is_marked(at.line()) || (1..=at.line()).rev().find(starts_the_task).is_some_and(is_in_task)
    }
}
