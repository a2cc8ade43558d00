//! Where lines go, with a view at the bottom that is redrawn.

use std::io::Write;

use unicode_width::UnicodeWidthChar;

use super::text::DIM;

pub struct Screen {
    out: Box<dyn Write + Send>,
    has_colors: bool,
    pub is_live: bool,
    drawn_lines: usize,
}

impl Screen {
    pub fn of<S: anstream::stream::RawStream + Send + 'static>(stream: S) -> Self {
        let is_live = stream.is_terminal() && std::env::var_os("TERM").is_some_and(|kind| kind != "dumb");
        let has_colors = anstream::AutoStream::choice(&stream) != anstream::ColorChoice::Never;
        Self { out: Box::new(stream), has_colors, is_live, drawn_lines: 0 }
    }

    pub fn file(file: std::fs::File) -> Self {
        Self { out: Box::new(file), has_colors: false, is_live: false, drawn_lines: 0 }
    }

    /// In columns and rows.
    pub fn size(&self) -> (usize, usize) {
        let size = self.is_live.then(terminal_size::terminal_size).flatten();
        size.map_or((80, 24), |(width, height)| (width.0.into(), height.0.into()))
    }

    /// Replaces the view with `text`, which stays.
    pub fn print(&mut self, text: &str) {
        let mut bytes = match std::mem::take(&mut self.drawn_lines) {
            0 => String::new(),
            lines => format!("\r\x1b[{lines}A\x1b[J"),
        };
        if self.has_colors {
            bytes.push_str(text);
        } else {
            bytes.extend(anstream::adapter::strip_str(text));
        }
        // A reader that has gone away must not stop an install half way.
        _ = self.out.write_all(bytes.as_bytes()).and_then(|()| self.out.flush());
    }

    /// Lines are cut to fit, as one that wrapped could not be erased.
    pub fn draw(&mut self, lines: &[String]) {
        let (width, height) = self.size();
        let lines = &lines[..lines.len().min(height / 2)];
        let fitted = |line: &String| {
            let mut room = width.saturating_sub(1);
            let fits = |letter: &char| room.checked_sub(letter.width().unwrap_or(8)).map(|left| room = left).is_some();
            format!("{DIM}{}{DIM:#}\n", line.chars().take_while(fits).collect::<String>())
        };
        if self.drawn_lines + lines.len() > 0 {
            self.print(&lines.iter().map(fitted).collect::<String>());
        }
        self.drawn_lines = lines.len();
    }
}
