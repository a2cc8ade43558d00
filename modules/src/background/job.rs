//! A job's folder on its host.

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::rehearsal::Launch;
use crate::commands::{report, with_times};
use crate::host::{Change, Exit, Process, handle_of};
use crate::shell::Checks;
use crate::{Context, Error, FollowUp, Outcome, Result, paths};

/// Makes the job's files, leaves its supervisor running and prints that one's line of `/proc`.
const DETACH: &str = r#"sp_job=$1 sp_seconds=$2 sp_leftover=$3; shift 3
sp_detach=$(command -v setsid) || sp_detach="timeout 0"
(umask 077 && cd "$sp_job" && touch stdin stdout stderr status notice late started) || exit
$sp_detach /bin/sh "$sp_job/supervise" "$sp_job" "$sp_seconds" "$sp_leftover" "$sp_detach" "$@" </dev/null >/dev/null 2>&1 &
cat /proc/$!/stat 2>/dev/null || :"#;

pub struct Job {
    id: String,
    folder: String,
}

pub enum State {
    /// With the command.
    Running(String),
    Ended(Outcome),
    /// Nothing can be known, for this reason.
    Lost(String),
}

/// What is needed to judge a job once it has ended.
#[derive(Serialize, Deserialize)]
struct Description {
    supervisor: String,
    seconds: f64,
    strips_output: bool,
    cmd: serde_json::Value,
    checks: Option<Checks>,
}

pub fn overdue(seconds: f64) -> String {
    format!("the job did not finish within {seconds} s, and was ended")
}

impl Job {
    pub fn create(context: &Context<'_>) -> Result<Self> {
        let job = Self::named(&format!("j{}", paths::random_name()), context)?;
        context.apply(&[Change::MakeDirectory { path: &job.folder, mode: 0o700 }])?;
        Ok(job)
    }

    pub fn named(id: &str, context: &Context<'_>) -> Result<Self> {
        if id.is_empty() || !id.chars().all(|character| character.is_ascii_alphanumeric() || character == '.') {
            return Err(Error::usage(format!("`{id}` is not the `ansible_job_id` of a job")));
        }
        // The task that asks about a job may have another `environment` than the one that started it.
        let temporary = Context { environment: &[], ..*context }.temporary_folder()?;
        Ok(Self { id: id.to_owned(), folder: paths::join(&temporary, &format!("strictplay-job-{id}")) })
    }

    /// `rehearsed` is what the module returned in place of running the process.
    pub fn launch(
        &self,
        launch: &Launch,
        mut rehearsed: Outcome,
        seconds: f64,
        strips_output: bool,
        context: &Context<'_>,
    ) -> Result<()> {
        self.write("supervise", include_bytes!("supervise.sh"), context)?;
        if let Some(stdin) = &launch.stdin {
            self.write("stdin", stdin, context)?;
        }
        let limit = seconds.ceil().min(f64::from(i32::MAX)).to_string();
        let words = ["/bin/sh", "-c", DETACH, "sh", &self.folder, &limit, &launch.leftover].map(str::to_owned);
        let argv = [&words[..], &launch.argv].concat();
        let process = Process {
            argv: &argv,
            environment: &launch.environment,
            directory: launch.directory.as_deref(),
            stdin: None,
        };
        let exit = context.host.run(&process, &context.watch.silent())?;
        if exit.rc != 0 {
            return Err(Error::failed(format!(
                "cannot start the job: {}",
                String::from_utf8_lossy(&exit.stderr).trim()
            )));
        }
        let description = Description {
            supervisor: handle_of(&String::from_utf8_lossy(&exit.stdout)).unwrap_or_default(),
            seconds,
            strips_output,
            cmd: rehearsed.fields.remove("cmd").unwrap_or_default(),
            checks: rehearsed.fields.remove(Checks::FIELD).and_then(|checks| serde_json::from_value(checks).ok()),
        };
        self.write("description", json!(description).to_string().as_bytes(), context)
    }

    /// Keeps the job's outcome for whoever asks next.
    pub fn finish(&self, outcome: &Outcome, context: &Context<'_>) -> Result<()> {
        let name = paths::random_name();
        self.write(&name, json!(outcome).to_string().as_bytes(), context)?;
        context.host.apply(&[Change::Rename { from: &self.path(&name), path: &self.path("outcome") }], &context.watch)
    }

    pub fn state(&self, context: &Context<'_>) -> Result<State> {
        if context.stat(&self.folder, false)?.is_none() {
            return Ok(State::Lost("could not find job".to_owned()));
        } else if context.stat(&self.path("outcome"), false)?.is_some() {
            return self.load("outcome", context).map(State::Ended);
        }
        let description: Description = self.load("description", context)?;
        // In this order, a job that ends between the two questions is not taken for lost.
        let is_alive = context.host.find_process(&description.supervisor, &context.watch)?.is_some();
        match String::from_utf8_lossy(&context.read(&self.path("status"))?).trim().parse() {
            Ok(rc) => self.judge(rc, description, context).map(State::Ended),
            Err(_) if is_alive => Ok(State::Running(command_line(&description.cmd))),
            Err(_) => {
                Ok(State::Lost("the job was killed, or the host restarted, before its end was recorded".to_owned()))
            }
        }
    }

    fn judge(&self, rc: i32, description: Description, context: &Context<'_>) -> Result<Outcome> {
        let (stdout, stderr) = (context.read(&self.path("stdout"))?, context.read(&self.path("stderr"))?);
        let mut outcome = report(Exit { rc, stdout, stderr, ..Exit::default() }, description.strips_output, context);
        if let Some(checks) = &description.checks {
            outcome = checks.judge(outcome, context)?;
        }
        let files = context.list(&self.folder)?;
        let file = |wanted| files.iter().find(|(name, _)| name == wanted).map(|(_, found)| found);
        if file("late").is_some_and(|late| late.size > 0) {
            outcome = Outcome { failed: true, ..outcome }.with("msg", overdue(description.seconds));
        }
        let time = |name| file(name).map_or_else(Timestamp::now, |found| found.modified);
        let outcome = with_times(outcome.with("cmd", description.cmd), time("started"), time("status"));
        self.finish(&outcome, context)?;
        Ok(outcome)
    }

    pub fn erase(&self, context: &Context<'_>) -> Result<&str> {
        context.apply(&[Change::Remove { path: &self.folder }]).map(|()| &*self.folder)
    }

    /// Has the job judged at the end of the run. Without `errors_ignored`, withdraws that.
    pub fn follow_up(&self, errors_ignored: Option<bool>) -> FollowUp {
        let item = errors_ignored.map(|ignored| json!({"jid": self.id, "errors_ignored": ignored}));
        FollowUp { key: format!("job/{}", self.id), module: "async_verify".to_owned(), item }
    }

    pub fn label(&self, outcome: Outcome, finished: bool) -> Outcome {
        let outcome = outcome.with("ansible_job_id", &*self.id).with("results_file", self.path("outcome"));
        outcome.with("started", true).with("finished", finished)
    }

    fn path(&self, name: &str) -> String {
        paths::join(&self.folder, name)
    }

    fn write(&self, name: &str, bytes: &[u8], context: &Context<'_>) -> Result<()> {
        context.write(&self.path(name), bytes, &[])
    }

    fn load<T: DeserializeOwned>(&self, name: &str, context: &Context<'_>) -> Result<T> {
        let path = self.path(name);
        serde_json::from_slice(&context.read(&path)?)
            .map_err(|cause| Error::failed(format!("{path} is damaged: {cause}")))
    }
}

fn command_line(cmd: &serde_json::Value) -> String {
    match cmd.as_array() {
        Some(words) => words.iter().filter_map(|word| word.as_str()).collect::<Vec<_>>().join(" "),
        None => cmd.as_str().and_then(|script| script.lines().next()).unwrap_or_default().to_owned(),
    }
}
