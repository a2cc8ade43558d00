//! Shows a problem with the lines that it is about.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet, Title};

use crate::problem::Problem;
use crate::source::{self, Position};

pub fn render(problem: &Problem) -> String {
    render_under(Level::ERROR.primary_title(&problem.message), problem)
}

pub fn render_finding(problem: &Problem, code: &str, is_error: bool) -> String {
    render_under(if is_error { Level::ERROR } else { Level::WARNING }.primary_title(&problem.message).id(code), problem)
}

fn render_under<'a>(title: Title<'a>, problem: &'a Problem) -> String {
    let mut group = Group::with_title(title);
    let primary = problem.at.iter().map(|at| (at, AnnotationKind::Primary, None));
    let related = problem.related.iter().map(|(at, label)| (at, AnnotationKind::Context, Some(label.as_str())));
    for (at, kind, label) in primary.chain(related) {
        let (line, span) = line_and_word(at);
        let snippet = Snippet::source(line).line_start(at.line()).path(source::display(&at.source.path));
        group = group.element(snippet.annotation(kind.span(span).label(label)));
    }
    if let Some(hint) = problem.advice() {
        group = group.element(Level::HELP.with_name("hint").message(hint));
    }
    // A line that is cut to fit could show part of a secret, which masking would miss.
    Renderer::plain().term_width(2_000).render(&[group])
}

fn line_and_word(at: &Position) -> (&str, std::ops::Range<usize>) {
    let line = at.source.line(at.line()).unwrap_or_default();
    let start = at.offset - at.source.text[..at.offset].rfind('\n').map_or(0, |newline| newline + 1);
    let start = start.min(line.len());
    let length = line[start..].find([' ', ':', ',']).unwrap_or(line.len() - start);
    (line, start..start + length)
}
