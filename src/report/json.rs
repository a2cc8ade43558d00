//! One JSON object a line, for programs.

use std::io::Write;

use schemars::JsonSchema;
use serde::Serialize;

use super::Reporter;
use crate::event::Event;
use crate::problem::{Problem, Result};

/// One line of the JSON report.
#[derive(Serialize, JsonSchema)]
pub struct Line<'a> {
    /// The version of this schema. Fields and events may be added within a version.
    pub version: u32,
    /// In RFC 3339 form.
    pub time: String,
    #[serde(flatten)]
    pub event: &'a Event,
}

pub struct JsonLines {
    out: Box<dyn Write + Send>,
    error: Option<std::io::Error>,
}

impl JsonLines {
    pub fn new(out: Box<dyn Write + Send>) -> Self {
        Self { out, error: None }
    }
}

impl Reporter for JsonLines {
    fn report(&mut self, time: i64, event: &Event) {
        if matches!(event, Event::Output { .. }) {
            return;
        }
        let time = jiff::Timestamp::from_microsecond(time).unwrap_or_default().to_string();
        let mut line = serde_json::to_vec(&Line { version: 1, time, event }).unwrap_or_default();
        line.push(b'\n');
        let written = self.out.write_all(&line).and_then(|()| self.out.flush());
        self.error = self.error.take().or(written.err().filter(|cause| cause.kind() != std::io::ErrorKind::BrokenPipe));
    }

    fn finish(&mut self) -> Result<()> {
        self.error.take().map_or(Ok(()), |cause| Err(Problem::new(format!("cannot write the JSON report: {cause}"))))
    }
}
