//! JUnit XML: a suite for each play, and a case for each result.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::chronicle::{Chronicle, Entry};
use super::text::plain;
use crate::event::Status;
use crate::exit::Exit;

pub fn render(run: &Chronicle) -> String {
    let mut report = Report::new(legal(&run.playbooks.join(" ")));
    report.set_time(Duration::from_micros((run.end - run.start).unsigned_abs()));
    for (play, entries) in &run.plays {
        let mut suite = TestSuite::new(legal(play));
        suite.add_test_cases(entries.iter().map(|entry| case(run, entry)));
        report.add_test_suite(suite);
    }
    // A run can fail outside any task, and its report must not be all green then.
    let errors = run.summary.errors.iter().filter_map(|error| error.excerpt.clone().or(error.reason.clone()));
    let is_unexplained = run.exit != Exit::Done && run.summary.failures.is_empty() && run.summary.errors.is_empty();
    let errors: Vec<String> =
        errors.chain(is_unexplained.then(|| format!("the run ended as {}", run.exit.word()))).collect();
    if !errors.is_empty() {
        let mut suite = TestSuite::new("strictplay");
        suite.add_test_cases(errors.iter().map(|error| {
            TestCase::new("the run", failure(NonSuccessKind::Error, error.lines().next().unwrap_or_default(), error))
        }));
        report.add_test_suite(suite);
    }
    report.to_string().unwrap_or_default()
}

fn case(run: &Chronicle, entry: &Entry) -> TestCase {
    let details: String = entry.details.iter().map(|(label, text)| format!("{label}: {text}\n")).collect();
    let status = match entry.status {
        Status::Skipped => TestCaseStatus::skipped(),
        Status::Failed => failure(NonSuccessKind::Failure, &entry.cause, &details),
        Status::Unreachable | Status::Interrupted => failure(NonSuccessKind::Error, &entry.cause, &details),
        _ => TestCaseStatus::success(),
    };
    let ((name, at), item) =
        (run.task(entry.task), entry.item.as_ref().map(|item| format!(" (item={item})")).unwrap_or_default());
    let mut case = TestCase::new(legal(&format!("[{}] {name}{item}", entry.host)), status);
    case.set_classname(legal(&at)).set_time(Duration::from_micros(entry.micros));
    if entry.status < Status::Failed && entry.status != Status::Skipped {
        case.set_system_out(legal(&format!("{}\n{details}{}", entry.word(), entry.diff)));
    }
    case
}

fn failure(kind: NonSuccessKind, message: &str, description: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    status.set_message(legal(message)).set_description(legal(description));
    status
}

/// XML has no way to write these two characters.
fn legal(text: &str) -> String {
    plain(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
