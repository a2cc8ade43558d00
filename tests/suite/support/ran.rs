use std::time::Duration;

/// A finished command, with chainable assertions that print all its output when they fail.
pub struct Ran {
    script: String,
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    pub elapsed: Duration,
}

impl Ran {
    pub fn new(script: &str, output: &std::process::Output, elapsed: Duration) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            script: script.to_owned(),
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
            elapsed,
        }
    }

    #[track_caller]
    fn check(self, holds: bool, what: &str) -> Self {
        assert!(holds, "`{}` {what}\nexit: {:?}\n{}\n{}", self.script, self.code, self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        let holds = self.code == Some(code);
        self.check(holds, &format!("should exit {code}"))
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    /// On stdout or stderr.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let holds = self.stdout.contains(text) || self.stderr.contains(text);
        self.check(holds, &format!("should say {text:?}"))
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        let holds = !self.stdout.contains(text) && !self.stderr.contains(text);
        self.check(holds, &format!("should never say {text:?}"))
    }

    /// All of stdout, apart from white space at its ends.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        let holds = self.stdout.trim() == text.trim();
        self.check(holds, &format!("should print {text:?}"))
    }

    #[track_caller]
    pub fn recap_has(self, text: &str) -> Self {
        let holds = self.recap().contains(text);
        self.check(holds, &format!("should have {text:?} in its recap"))
    }

    pub fn recap(&self) -> &str {
        self.stdout.split_once("PLAY RECAP").map_or("", |(_, recap)| recap)
    }
}
