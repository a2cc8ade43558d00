//! Turns events into what people and programs read. Every event that arrives here is already masked.

mod activity;
mod cause;
mod chronicle;
pub mod html;
mod json;
pub mod junit;
mod recap;
mod screen;
mod summary;
mod terminal;
mod text;

pub use cause::{brief, draw_condition};
pub use chronicle::{AtEnd, Chronicle};
pub use json::{JsonLines, Line as JsonLine};
pub use screen::Screen;
pub use summary::Summary;
pub use terminal::{Terminal, TerminalOptions};
pub use text::{count, host_list, one_line, plain};

use crate::event::Event;
use crate::problem::Result;

pub trait Reporter: Send {
    /// `time` is in microseconds since 1970.
    fn report(&mut self, time: i64, event: &Event);

    /// Called a few times a second during a live run.
    fn tick(&mut self, _time: i64) {}

    /// Takes anything that is redrawn off the terminal.
    fn clear(&mut self) {}

    /// Whether it shows a command's output as it comes.
    fn wants_lines(&self) -> bool {
        false
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}
