//! Opens a session: ssh, then sudo or su, then a worker.

use std::process::Command;
use std::time::Instant;

use super::session::{Event, Route, Session};
use super::ssh::{Client, LOGIN_TIME};
use super::worker;
use crate::host::Escalation;
use crate::{Error, Result, Watch, paths, quote, split_words};

const SUDO_PROMPT: &str = "[strictplay] password:";

pub fn open(client: Option<&Client>, escalation: Option<&Escalation>, watch: &Watch<'_>) -> Result<Session> {
    // This one is in arguments, so any user can read it.
    let public_mark = paths::random_name();
    let mut session = match client {
        Some(client) => client.log_in(&public_mark, watch)?,
        None => Session::spawn(Command::new("/bin/sh"), Route::Local, &public_mark)?,
    };
    if let Some(escalation) = escalation {
        escalate(&mut session, escalation, &public_mark, watch)?;
    }
    session.use_mark(&(paths::random_name() + &paths::random_name()));
    worker::start(&mut session, watch)?;
    Ok(session)
}

/// The words that run `script` as the other user. Both programs read a password from stdin.
pub fn escalation_words(escalation: &Escalation, script: &str) -> Result<Vec<String>> {
    let method = paths::file_name(&escalation.method).trim_start_matches("ansible.builtin.");
    let user = if escalation.user.is_empty() { "root" } else { &escalation.user };
    let mut flags = split_words(escalation.flags.as_deref().unwrap_or(if method == "sudo" { "-H" } else { "" }))?;
    let rest = match (method, &escalation.password) {
        ("sudo", None) => vec!["-n", "-u", user, "sh", "-c", script],
        ("sudo", Some(_)) => {
            flags.retain(|flag| flag != "-n" && flag != "--non-interactive");
            vec!["-S", "-p", SUDO_PROMPT, "-u", user, "sh", "-c", script]
        }
        ("su", _) if user.starts_with('-') => return Err(Error::usage(format!("`{user}` is not a user's name"))),
        ("su", _) => vec!["-s", "/bin/sh", "-c", script, user],
        _ => {
            return Err(Error::usage_with_hint(
                format!("the become method `{method}` is not supported"),
                "use sudo or su",
            ));
        }
    };
    let program = escalation.executable.as_deref().map_or(Ok(vec![method.to_owned()]), split_words)?;
    Ok(program.into_iter().chain(flags).chain(rest.into_iter().map(str::to_owned)).collect())
}

/// Replaces the session's shell with one of the other user's. The password is sent only when it is asked for.
fn escalate(session: &mut Session, escalation: &Escalation, mark: &str, watch: &Watch<'_>) -> Result<()> {
    let say = |text: &str| format!("printf '\\001{mark} {text}\\n'");
    let words = escalation_words(escalation, &format!("{}; exec sh", say("ready")))?;
    let words: Vec<_> = words.iter().map(|word| quote(word)).collect();
    // What start-up files printed must not be taken for a prompt.
    session.request(&format!("{} >&2; exec {}", say("quiet"), words.join(" ")));
    let refused =
        |cause: &str| Error::failed(format!("cannot become {} with {}: {cause}", escalation.user, escalation.method));
    let limit = Instant::now() + LOGIN_TIME;
    let (mut said, mut is_listening, mut has_answered) = (String::new(), false, false);
    while Instant::now() < limit {
        watch.check()?;
        match session.poll(Watch::TICK) {
            Some(Event::Message { stderr: false, .. }) => return Ok(()),
            Some(Event::Message { .. }) => is_listening = true,
            Some(Event::Output { stderr: true, bytes }) if is_listening => said += &String::from_utf8_lossy(&bytes),
            Some(Event::Closed) => return Err(refused(session.last_words().trim_start_matches(SUDO_PROMPT))),
            _ => {}
        }
        // su asks only once.
        if said.ends_with(SUDO_PROMPT) || escalation.method.ends_with("su") && !has_answered && is_su_prompt(&said) {
            match &escalation.password {
                None => return Err(refused("a password is required")),
                Some(_) if has_answered => return Err(refused("the password is incorrect")),
                Some(password) if password.0.contains('\n') => return Err(refused("the password holds a line break")),
                Some(password) => session.send(format!("{}\n", password.0).as_bytes()),
            }
            (said, has_answered) = (String::new(), true);
        }
    }
    Err(refused(&format!("it did not finish in time: {said}")))
}

/// The prompt is in the host's language. Unlike a message, it does not end its line; but su writes its name apart.
fn is_su_prompt(said: &str) -> bool {
    let line = said.rsplit('\n').next().unwrap_or_default().trim_end_matches(' ');
    line.ends_with([':', '：']) && line != "su:"
}

#[cfg(test)]
mod tests {
    use super::is_su_prompt;

    #[test]
    fn the_start_of_a_message_from_su_is_no_prompt() {
        assert!(["Password: ", "su: a warning\nPasswort: ", "密码："].into_iter().all(is_su_prompt));
        assert!(!["su: ", "a warning\nsu: ", "Note:\n"].into_iter().any(is_su_prompt));
    }
}
