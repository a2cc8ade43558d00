//! Logging in over SSH, losing the connection, and `become`.

use std::io::{Read, Write};
use std::net::TcpListener;

use serde_json::json;
use strictplay_modules::host::{Escalation, Process, Ssh, Target, open};
use strictplay_modules::parameter::Secret;
use strictplay_modules::{Error, Interrupt, Progress, Result, Watch};

use crate::harness::Bench;
use crate::sshd::Sshd;

/// In a script, the server's process for its connection, which is above the worker and its keeper.
const SERVER_PROCESS: &str = "$(cut -d' ' -f4 /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/stat)";

fn who(ssh: Ssh, escalation: Option<Escalation>) -> Result<String> {
    let bench = Bench::on(open(&Target { ssh: Some(ssh), escalation })?);
    let outcome = bench.try_run("shell", json!({"cmd": "id -un >/dev/stdout"}))?;
    Ok(outcome.text("stdout").unwrap().to_owned())
}

fn connection_of(bench: &Bench) -> String {
    bench.run("command", json!({"cmd": "printenv SSH_CONNECTION"})).text("stdout").unwrap().to_owned()
}

#[track_caller]
fn assert_unreachable(result: Result<String>, cause: &str) {
    assert!(matches!(&result, Err(Error::Unreachable(message)) if message.contains(cause)), "{result:?}");
}

#[test]
fn a_failed_login_has_the_words_of_ssh() {
    let server = Sshd::start();
    assert_unreachable(
        who(Ssh { private_key_file: Some("/dev/null".into()), ..server.login() }, None),
        "Permission denied",
    );
    std::fs::write(server.folder.path().join("known_hosts"), "").unwrap();
    assert_unreachable(who(server.login(), None), "Host key verification failed");
    assert_unreachable(
        who(Ssh { password: Some(Secret("yes".into())), ..server.login() }, None),
        "Host key verification failed",
    );
    assert!(who(Ssh { host_key_checking: Some(false), ..server.login() }, None).is_ok());
    let login = server.login();
    drop(server);
    std::thread::sleep(std::time::Duration::from_millis(100));
    assert_unreachable(who(login, None), "Connection refused");
}

#[test]
fn a_lost_connection_is_not_retried_and_the_next_use_reconnects() {
    let server = Sshd::start();
    let bench = Bench::on(server.host());
    let script = format!("echo ran >>@/log; kill -9 {SERVER_PROCESS}; sleep 1");
    assert_unreachable(bench.try_run("shell", json!({"cmd": script})).map(|_| String::new()), "outcome is unknown: ");
    assert_eq!(bench.run("command", json!({"cmd": "cat @/log"})).text("stdout"), Some("ran"));
}

#[test]
fn tcp_connections_share_a_login_and_outlive_each_others_refusals() {
    let server = Sshd::start();
    let mut login = server.login();
    login.arguments.extend(["-E".to_owned(), server.folder.path().join("log").display().to_string()]);
    let (host, interrupt) = (open(&Target { ssh: Some(login), escalation: None }).unwrap(), Interrupt::default());
    let connect = |port| host.connect("127.0.0.1", port, &Watch::brief(&interrupt));
    let listen = || TcpListener::bind("127.0.0.1:0").unwrap();
    let port_of = |listener: &TcpListener| listener.local_addr().unwrap().port();
    let (open, closed) = (listen(), port_of(&listen()));
    let mut first = connect(port_of(&open)).unwrap();
    std::fs::write(server.folder.path().join("user.pub"), "").unwrap();
    assert!(matches!(connect(closed), Err(Error::Failed(message)) if message.contains("Connection refused")));
    assert!(connect(port_of(&open)).is_ok());
    host.reset();
    assert!(matches!(connect(port_of(&open)), Err(Error::Unreachable(_))));
    open.accept().unwrap().0.write_all(b"a").unwrap();
    assert_eq!(first.read(&mut [0]).unwrap(), 1);
}

#[test]
fn a_login_serves_the_next_run_unless_something_about_it_has_changed() {
    let server = Sshd::start();
    let (login, file) = (server.login(), |name| server.folder.path().join(name));
    let with = |option: &str| Ssh {
        arguments: [&login.arguments[..], &["-o".to_owned(), option.to_owned()]].concat(),
        ..login.clone()
    };
    let with_password = Ssh { password: Some(Secret("one".into())), ..login.clone() };
    for first in [login.clone(), with("ControlPath=none"), with_password] {
        assert!(who(first, None).is_ok());
    }
    std::fs::write(file("user.pub"), "").unwrap();
    assert!(who(login.clone(), None).is_ok());
    let other_name = Ssh { name: "other".into(), ..login.clone() };
    let other_password = Ssh { password: Some(Secret("two".into())), ..login.clone() };
    for second in [with("ControlPath=none"), with("Compression=yes"), other_name, other_password] {
        assert_unreachable(who(second, None), "Permission denied");
    }
    std::fs::write(file("known_hosts"), "").unwrap();
    assert_unreachable(who(login, None), "Host key verification failed");
}

#[test]
fn a_login_to_a_host_that_has_gone_silent_is_replaced() {
    let server = Sshd::start();
    let login = Ssh { timeout_seconds: Some(2), ..server.login() };
    let bench = Bench::on(open(&Target { ssh: Some(login.clone()), escalation: None }).unwrap());
    let outcome = bench.run("shell", json!({"cmd": format!("echo {SERVER_PROCESS}")}));
    let signal = |name| crate::sshd::output(&format!("kill -{name} {}", outcome.text("stdout").unwrap()));
    signal("STOP");
    let result = who(login, None);
    signal("KILL");
    assert!(result.is_ok(), "{result:?}");
}

#[test]
fn a_reset_ends_the_sessions_of_every_user() {
    let server = Sshd::start();
    let login = Ssh { name: "restarted".into(), ..server.login() };
    let escalation = Escalation { method: "sudo".into(), user: "root".into(), ..Escalation::default() };
    let [plain, root] =
        [None, Some(escalation)].map(|escalation| open(&Target { ssh: Some(login.clone()), escalation }).unwrap());
    let bench = Bench::on(plain);
    let before = connection_of(&bench);
    root.reset();
    assert_ne!(connection_of(&bench), before);
}

fn with_own_socket(server: &Sshd, options: &str) -> Ssh {
    let mut login = Ssh { name: format!("own socket {options}"), ..server.login() };
    let own = format!("-oControlMaster=auto -oControlPath={}/socket {options}", server.folder.path().display());
    login.arguments.extend(own.split_whitespace().map(str::to_owned));
    login
}

#[test]
fn a_reset_ends_a_login_that_the_users_own_settings_share() {
    let server = Sshd::start();
    let ssh = Some(with_own_socket(&server, "-oControlPersist=10"));
    let bench = Bench::on(open(&Target { ssh, escalation: None }).unwrap());
    let first = connection_of(&bench);
    bench.host.close();
    assert_eq!(connection_of(&bench), first);
    bench.host.reset();
    assert_ne!(connection_of(&bench), first);
}

#[test]
fn stopping_the_task_that_logged_in_ends_no_other() {
    let server = Sshd::start();
    let mut unkept = server.login();
    unkept.arguments.push("-oControlPersist=no".to_owned());
    for login in [with_own_socket(&server, ""), unkept] {
        let [first, second] = [(); 2].map(|()| open(&Target { ssh: Some(login.clone()), escalation: None }).unwrap());
        let interrupt = Interrupt::default();
        first.account(&Watch::brief(&interrupt)).unwrap();
        let second = Bench::on(second);
        let worker = || second.run("shell", json!({"cmd": "sleep 0.2; echo $PPID"})).fields["stdout"].clone();
        let before = worker();
        let argv = ["sh", "-c", "echo going; sleep 60"].map(str::to_owned);
        let progress =
            |progress: Progress<'_>| _ = matches!(progress, Progress::Output { .. }).then(|| interrupt.raise());
        let watch = Watch { progress: &progress, ..Watch::brief(&interrupt) };
        assert!(matches!(first.run(&Process { argv: &argv, ..Process::default() }, &watch), Err(Error::Interrupted)));
        assert_eq!(worker(), before);
    }
}

#[test]
fn a_jump_host_says_why_it_cannot_get_through() {
    let server = Sshd::start();
    let mut login = server.login();
    let (key, port) = (login.private_key_file.clone().unwrap(), login.port.unwrap());
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let jump = format!("ssh {} -i {key} -p {port} -W 127.0.0.1:{closed} 127.0.0.1", login.arguments.join(" "));
    login.arguments.extend(["-o".to_owned(), format!("ProxyCommand={jump}")]);
    assert_unreachable(who(login, None), "Connection refused");
}

#[test]
fn many_hosts_log_in_at_once_to_a_default_server() {
    let server = Sshd::start();
    std::thread::scope(|scope| {
        for host in (0..40).map(|_| server.host()) {
            scope.spawn(move || {
                assert!(host.account(&Watch::quiet(&Interrupt::default())).unwrap().environment.contains_key("HOME"))
            });
        }
    });
}

#[test]
fn passwords_open_ssh_sudo_and_su() {
    let server = Sshd::with_users();
    let secret = |text: &str| Some(Secret(text.to_owned())).filter(|_| !text.is_empty());
    let login = |user: &str, password| Ssh {
        user: Some(user.into()),
        password: secret(password),
        private_key_file: Some("/dev/null".into()),
        ..server.login()
    };
    assert_eq!(who(login("ann", "ann-secret"), None).unwrap(), "ann");
    assert_unreachable(who(login("ann", "wrong"), None), "Permission denied");
    for (from, method, user, password, expected) in [
        ("ann", "sudo", "root", "ann-secret", Ok(())),
        ("ann", "sudo", "nobody", "ann-secret", Ok(())),
        ("ann", "sudo", "ann", "not-asked-for", Ok(())),
        ("ann", "su", "bob", "bob-secret", Ok(())),
        ("ann", "sudo", "root", "", Err("a password is required")),
        ("ann", "sudo", "root", "wrong", Err("the password is incorrect")),
        ("ann", "su", "bob", "", Err("a password is required")),
        ("ann", "su", "bob", "wrong", Err("Authentication failure")),
        ("bob", "sudo", "root", "bob-secret", Err("sudoers")),
    ] {
        let escalation = Escalation {
            method: method.into(),
            user: user.into(),
            password: secret(password),
            ..Escalation::default()
        };
        match (who(Ssh { user: Some(from.into()), ..server.login() }, Some(escalation)), expected) {
            (Ok(name), Ok(())) => assert_eq!(name, user),
            (Err(Error::Failed(message)), Err(cause)) => assert!(message.contains(cause), "{message}"),
            (result, _) => panic!("{from} {method} {user} with `{password}`: {result:?}"),
        }
    }
}

#[test]
fn become_works_on_this_machine_and_a_closed_folder_is_no_empty_one() {
    let escalation = Escalation { method: "sudo".into(), user: "nobody".into(), ..Escalation::default() };
    let bench = Bench::on(open(&Target { ssh: None, escalation: Some(escalation) }).unwrap());
    assert_eq!(bench.run("command", json!({"cmd": "id -un"})).text("stdout"), Some("nobody"));
    crate::sshd::output(&format!("chmod 700 {}", bench.folder.path().display()));
    assert!(bench.try_run("stat", json!({"path": "@/a/b"})).unwrap_err().to_string().contains("Permission denied"));
}

#[test]
fn a_command_that_the_shell_cannot_start_does_not_get_the_last_ones_status() {
    let escalation = Escalation { method: "sudo".into(), user: "nobody".into(), ..Escalation::default() };
    let bench = Bench::on(open(&Target { ssh: None, escalation: Some(escalation) }).unwrap());
    let run = || bench.try_run("command", json!({"cmd": "false"})).inspect(|outcome| assert!(outcome.failed));
    // As if the temporary folder had become read-only. On a busy machine, the worker may be replaced in between.
    let spoil = || assert!(!bench.run("shell", json!({"cmd": "exec chmod 0 /proc/$PPID/fd/9"})).failed);
    let error = (0..100).inspect(|_| spoil()).find_map(|_| run().err()).unwrap().to_string();
    assert!(error.starts_with("cannot run false") && error.contains("Permission denied"), "{error}");
    assert_eq!(run().unwrap().rc(), Some(1));
}
