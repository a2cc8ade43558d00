//! Small pieces of wording.

use std::borrow::Cow;
use std::sync::Arc;

use anstyle::{AnsiColor, Style};

use crate::event::Status;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();
pub const MAGENTA: Style = AnsiColor::Magenta.on_default();

/// Text that cannot steer a terminal: control characters are spelt out, apart from line breaks and tabs.
pub fn plain(text: &str) -> Cow<'_, str> {
    let is_control = |letter: char| {
        (letter.is_control() && !matches!(letter, '\n' | '\t'))
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_control) {
        return text.into();
    }
    let spell = |letter: char| match letter {
        '\r' => "\n".to_owned(),
        '\x1b' => "\\e".to_owned(),
        _ if is_control(letter) => letter.escape_unicode().to_string(),
        _ => letter.to_string(),
    };
    text.replace("\r\n", "\n").chars().map(spell).collect()
}

/// [`plain`] text on one line, cut to `most` characters.
pub fn one_line(text: &str, most: usize) -> String {
    let start = &text[..text.floor_char_boundary(most.saturating_mul(8))];
    let line = plain(start).lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(most) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line,
    }
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub fn host_list(hosts: &[Arc<str>]) -> String {
    const SHOWN: usize = 12;
    let shown = hosts[..hosts.len().min(SHOWN)].join(", ");
    if hosts.len() > SHOWN { format!("{shown} and {} more", hosts.len() - SHOWN) } else { shown }
}

pub fn duration(micros: u64) -> String {
    match micros / 1_000 {
        millis @ ..1_000 => format!("{millis} ms"),
        millis @ ..60_000 => format!("{:.1} s", millis as f64 / 1e3),
        millis => format!("{} min {} s", millis / 60_000, millis / 1_000 % 60),
    }
}

pub fn style_of(status: Status, changed: bool) -> Style {
    match status {
        Status::Skipped => CYAN,
        Status::Ok | Status::Excused if changed => YELLOW,
        Status::Ok | Status::Excused => GREEN,
        Status::Ignored | Status::Rescued => MAGENTA,
        Status::Failed | Status::Unreachable | Status::Interrupted => RED,
    }
}

pub fn unified_diff(diff: &strictplay_modules::Diff) -> String {
    let mut config = similar::TextDiff::configure();
    let lines = config.timeout(std::time::Duration::from_secs(1)).diff_lines(&diff.before, &diff.after);
    lines.unified_diff().header(&format!("before: {}", diff.subject), &format!("after: {}", diff.subject)).to_string()
}
