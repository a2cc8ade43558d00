//! What must hold on every kind of host.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde_json::json;
use strictplay_modules::host::{Algorithm, Exit, Process};
use strictplay_modules::{Error, Interrupt, Progress, Result, Watch};

use crate::harness::Bench;
use crate::sshd::{Sshd, output};

macro_rules! on_each_host {
    ($($test:ident),+ $(,)?) => {
        on_each_host!(@ local, (Bench::local(), ()), $($test),+);
        on_each_host!(@ ssh, over(Sshd::start()), $($test),+);
        on_each_host!(@ ssh_bash, over(Sshd::with_bash()), $($test),+);
        on_each_host!(@ ssh_busybox, over(Sshd::with_busybox()), $($test),+);
    };
    (@ $kind:ident, $open:expr, $($test:ident),+) => {
        mod $kind {
            use super::*;
            $(#[test]
            fn $test() {
                let (bench, _server) = $open;
                super::$test(&bench);
            })+
        }
    };
}

on_each_host!(
    a_process_gets_its_arguments_input_and_environment_as_data,
    a_status_tells_exits_from_signals_and_missing_programs,
    output_is_live_and_an_interrupt_ends_the_whole_group,
    a_second_interrupt_kills_what_ignores_term,
    a_noisy_daemon_lives_on_and_disturbs_nothing,
    a_quiet_daemon_outlives_the_end_of_a_later_group,
    a_daemon_is_cut_off_whichever_descriptor_it_keeps,
    output_that_one_command_made_non_blocking_blocks_for_the_next,
    small_files_have_true_checksums,
    endless_output_fails_the_task,
    odd_names_and_binary_content_are_copied_whole,
    a_replaced_file_keeps_its_mode_and_a_refused_one_stays,
    folders_links_and_times_are_managed,
    trees_are_copied_and_found,
    text_is_edited_and_other_bytes_are_kept,
    check_mode_changes_nothing,
    scripts_and_facts_work,
    a_tcp_connection_starts_on_the_host,
);

fn over(server: Sshd) -> (Bench, Sshd) {
    (Bench::on(server.host()), server)
}

fn run_watched(bench: &Bench, script: &str, watch: &Watch<'_>) -> Result<Exit> {
    let argv = ["sh", "-c", script].map(str::to_owned);
    bench.host.run(&Process { argv: &argv, directory: bench.folder.path().to_str(), ..Process::default() }, watch)
}

fn sh(bench: &Bench, script: &str) -> Exit {
    run_watched(bench, script, &Watch::brief(&Interrupt::default())).unwrap()
}

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(10), "{what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn is_running(bench: &Bench, id_file: &str) -> bool {
    let id = fs::read_to_string(bench.path(id_file)).unwrap();
    fs::read_to_string(format!("/proc/{}/stat", id.trim())).is_ok_and(|stat| !stat.contains(") Z"))
}

fn mode(bench: &Bench, name: &str) -> u32 {
    bench.path(name).metadata().unwrap().mode() & 0o7777
}

const ODD: &str = "-it's a `name`; \"é\" *%s\\\n|x";

fn a_process_gets_its_arguments_input_and_environment_as_data(bench: &Bench) {
    let input: Vec<u8> = b"-".iter().copied().chain((0..=255).cycle().take(200_000)).collect();
    let argv = ["sh", "-c", r#"cat; printf %s "$1$ODD" >/dev/stderr"#, "sh", ODD].map(str::to_owned);
    let environment = [("ODD".to_owned(), ODD.to_owned())];
    let process = Process { argv: &argv, environment: &environment, directory: None, stdin: Some(&input) };
    let exit = bench.host.run(&process, &Watch::brief(&Interrupt::default())).unwrap();
    assert!(exit.stdout == input);
    assert_eq!((exit.rc, String::from_utf8(exit.stderr).unwrap()), (0, ODD.repeat(2)));
    assert_eq!(sh(bench, "cat; printf %s \"${ODD-unset}\"").stdout, b"unset");
    assert_eq!(bench.run("shell", json!({"cmd": "printf 'a\\377'"})).text("stdout"), Some("a\u{fffd}"));
}

fn a_status_tells_exits_from_signals_and_missing_programs(bench: &Bench) {
    assert_eq!(
        ["exit 137", "kill -9 $$", "exit 130", "kill 0"].map(|script| sh(bench, script).rc),
        [137, -9, 130, -15]
    );
    fs::write(bench.path("plain"), "").unwrap();
    for (program, rc) in [("no-such-program", 127), ("@/plain", 126)] {
        let outcome = bench.run("command", json!({"cmd": program}));
        assert_eq!((outcome.failed, outcome.changed, outcome.rc()), (true, false, Some(rc)), "{outcome:?}");
    }
    let error = bench.try_run("command", json!({"cmd": "true", "chdir": "@/missing"})).unwrap_err();
    assert!(error.to_string().starts_with("cannot enter the folder"), "{error}");
    let outcome = bench.run("shell", json!({"cmd": "true\nfalse | cat"}));
    assert_eq!(outcome.text("msg"), Some("non-zero return code from a pipeline stage on line 2: false"));
}

/// Runs `script`, raises `count` interrupts once it prints, and returns its handle.
fn interrupt_on_output(bench: &Bench, script: &str, count: usize) -> String {
    let (interrupt, calm, announced) = (Interrupt::default(), Interrupt::default(), Mutex::new(String::new()));
    let progress = |progress: Progress<'_>| match progress {
        Progress::Started { handle } => *announced.lock().unwrap() = handle.to_owned(),
        _ => {
            assert!(bench.host.find_process(&announced.lock().unwrap(), &Watch::brief(&calm)).unwrap().is_some());
            (0..count).for_each(|_| interrupt.raise());
        }
    };
    let result = run_watched(bench, script, &Watch { progress: &progress, ..Watch::brief(&interrupt) });
    assert!(matches!(result, Err(Error::Interrupted)), "{result:?}");
    announced.into_inner().unwrap()
}

fn output_is_live_and_an_interrupt_ends_the_whole_group(bench: &Bench) {
    let script = "trap 'sleep 0.2; touch cleaned; exit' TERM; sleep 60 & echo $! >id; echo going; wait";
    let handle = interrupt_on_output(bench, script, 1);
    assert!(bench.path("cleaned").exists());
    eventually("the child ends", || !is_running(bench, "id"));
    assert_eq!(bench.host.find_process(&handle, &Watch::brief(&Interrupt::default())).unwrap(), None);
    assert_eq!(sh(bench, "echo again").stdout, b"again\n");
}

fn a_second_interrupt_kills_what_ignores_term(bench: &Bench) {
    interrupt_on_output(bench, "trap '' TERM; sleep 60 & echo $! >id; echo going; wait", 2);
    eventually("the child ends", || !is_running(bench, "id"));
}

fn a_noisy_daemon_lives_on_and_disturbs_nothing(bench: &Bench) {
    let daemon = "i=0; until [ -e stop ] || [ $((i += 1)) = 2000 ]; do echo a; echo b >&2; sleep 0.01; done; echo c; touch lived";
    assert_eq!(sh(bench, &format!("setsid sh -c '{daemon}' &")).rc, 0);
    let exit = sh(bench, "sleep 0.1; echo only");
    assert_eq!((&*exit.stdout, &*exit.stderr), (&b"only\n"[..], &b""[..]));
    bench.host.reset();
    std::thread::sleep(Duration::from_millis(200));
    fs::write(bench.path("stop"), "").unwrap();
    eventually("the daemon reaches its end", || bench.path("lived").exists());
}

fn a_quiet_daemon_outlives_the_end_of_a_later_group(bench: &Bench) {
    sh(bench, "sleep 60 >/dev/null 2>&1 & echo $! >id");
    assert_eq!(sh(bench, "kill 0").rc, -15);
    interrupt_on_output(bench, "echo going; sleep 60", 1);
    assert!(is_running(bench, "id"));
    sh(bench, "kill $(cat id)");
}

fn a_daemon_is_cut_off_whichever_descriptor_it_keeps(bench: &Bench) {
    let daemon = "touch up; timeout 20 sh -c \"until [ -e go ]; do sleep 0.01; done\"; echo late >&8; touch said";
    let until = |name| format!("until [ -e {name} ]; do sleep 0.01; done");
    sh(bench, &format!("setsid sh -c '{daemon}' 8>&1 >/dev/null 2>&1 & {}", until("up")));
    assert_eq!(sh(bench, &format!("touch go; {}", until("said"))).stdout, b"");
}

fn output_that_one_command_made_non_blocking_blocks_for_the_next(bench: &Bench) {
    let (python, both) = (output("command -v python3"), "for number in (1, 2)");
    assert_eq!(sh(bench, &format!("exec {python} -c 'import os; [os.set_blocking(number, False) {both}]'")).rc, 0);
    let exit = sh(bench, &format!("exec {python} -c 'import os; print([os.get_blocking(number) {both}])'"));
    assert_eq!(exit.stdout, b"[True, True]\n");
}

fn small_files_have_true_checksums(bench: &Bench) {
    let every_byte: Vec<u8> = (1..=255).collect();
    let contents: [&[u8]; 8] =
        [b"", b"\n\n", b" a\\\n\tb ", b"=//\n.\n", b"a\0b", "é€\n".as_bytes(), b"\xe2\n\x81\x01\x7f\xff", &every_byte];
    for content in contents {
        fs::write(bench.path("file"), content).unwrap();
        let found = &bench.run("stat", json!({"path": "@/file"})).fields["stat"];
        assert_eq!(found["checksum"], Algorithm::Sha1.digest(content).unwrap(), "{content:?}");
    }
    // It claims to be empty, and has megabytes.
    assert!(bench.run("stat", json!({"path": "/proc/kallsyms"})).fields["stat"]["checksum"].is_string());
}

fn endless_output_fails_the_task(bench: &Bench) {
    let error = run_watched(bench, "exec cat /dev/zero", &Watch::quiet(&Interrupt::default())).unwrap_err();
    assert!(error.to_string().contains("more than 256 MiB"), "{error}");
}

fn odd_names_and_binary_content_are_copied_whole(bench: &Bench) {
    for size in [0, 1000, 700_000] {
        let content: Vec<u8> = (0..=255).cycle().take(size).collect();
        fs::write(bench.path("source"), &content).unwrap();
        let arguments = json!({"src": "source", "dest": format!("@/{ODD}"), "mode": "0640"});
        assert!(bench.run("copy", arguments.clone()).changed);
        assert!(!bench.run("copy", arguments).changed);
        assert!(fs::read(bench.path(ODD)).unwrap() == content);
        let slurped = bench.run("slurp", json!({"src": format!("@/{ODD}")}));
        assert_eq!((slurped.text("content").unwrap().len(), mode(bench, ODD)), (size.div_ceil(3) * 4, 0o640));
    }
    let found = bench.run("find", json!({"paths": "@/", "patterns": "-*"}));
    assert_eq!(found.fields["files"][0]["path"], bench.path(ODD).to_str().unwrap());
}

fn a_replaced_file_keeps_its_mode_and_a_refused_one_stays(bench: &Bench) {
    fs::write(bench.path("file"), "old").unwrap();
    fs::set_permissions(bench.path("file"), fs::Permissions::from_mode(0o604)).unwrap();
    assert!(bench.run("copy", json!({"content": "bad", "dest": "@/file", "validate": "grep -q new %s"})).failed);
    assert!(bench.try_run("copy", json!({"content": "bad", "dest": "@/file", "owner": "no-such-user"})).is_err());
    assert!(bench.try_run("copy", json!({"content": "bad", "dest": "@/missing/file"})).is_err());
    assert_eq!(fs::read_dir(&bench.folder).unwrap().count(), 1);
    let inode = bench.path("file").metadata().unwrap().ino();
    let outcome = bench.run("copy", json!({"content": "new", "dest": "@/file", "backup": true}));
    assert_eq!(fs::read_to_string(outcome.text("backup_file").unwrap()).unwrap(), "old");
    assert_eq!((&*outcome.diffs[0].before, &*outcome.diffs[0].after, mode(bench, "file")), ("old", "new", 0o604));
    assert_ne!(bench.path("file").metadata().unwrap().ino(), inode);
}

fn folders_links_and_times_are_managed(bench: &Bench) {
    for arguments in [
        json!({"path": "@/a/b", "state": "directory", "mode": "2750"}),
        json!({"path": "@/a/b", "mode": "0700"}),
        json!({"path": "@/a/f", "state": "touch", "modification_time": "202001020304.05", "access_time": "preserve"}),
        json!({"path": "@/link", "state": "link", "src": "a"}),
        json!({"path": "@/link", "state": "link", "src": "a/f"}),
        json!({"path": "@/hard", "state": "hard", "src": "@/a/f"}),
        json!({"path": "@/a", "state": "directory", "recurse": true, "mode": "u=rwX,go="}),
    ] {
        assert_eq!([(); 2].map(|()| bench.run("file", arguments.clone()).changed), [true, false], "{arguments}");
    }
    assert_eq!([mode(bench, "a/b"), mode(bench, "a/f")], [0o700, 0o600]);
    let link = &bench.run("stat", json!({"path": "@/link"})).fields["stat"];
    assert_eq!((&link["lnk_target"], &link["lnk_source"]), (&json!("a/f"), &json!(bench.path("a/f"))));
    let bare = &bench.run("stat", json!({"path": "@/a", "get_mime": false, "get_attributes": false})).fields["stat"];
    assert_eq!(
        [&bare["readable"], &bare["writeable"], &bare["executable"], &link["executable"]],
        [true, true, true, false]
    );
    let file = &bench.run("stat", json!({"path": "@/link", "follow": true})).fields["stat"];
    assert_eq!((&file["nlink"], &file["checksum"]), (&json!(2), &json!("da39a3ee5e6b4b0d3255bfef95601890afd80709")));
    assert!(bench.run("file", json!({"path": "@/a", "state": "absent"})).changed && !bench.path("a").exists());
}

fn trees_are_copied_and_found(bench: &Bench) {
    fs::create_dir_all(bench.path("tree/inner/empty")).unwrap();
    fs::write(bench.path("tree/inner/.file"), "text").unwrap();
    symlink("..", bench.path("tree/inner/loop")).unwrap();
    for arguments in
        [json!({"src": "tree", "dest": "@/one"}), json!({"src": "@/tree/", "dest": "@/two", "remote_src": true})]
    {
        assert_eq!([(); 2].map(|()| bench.run("copy", arguments.clone()).changed), [true, false], "{arguments}");
    }
    assert!(bench.path("one/tree/inner/empty").is_dir() && bench.path("two/inner/loop").is_symlink());
    let search = json!({"paths": "@/one,@/two", "recurse": true, "follow": true, "hidden": true, "contains": "te"});
    assert_eq!(bench.run("find", search).fields["matched"], 2);
    assert!(!bench.run("command", json!({"cmd": "false", "creates": "t*/inn?r/.f*", "chdir": "@/"})).failed);
}

fn text_is_edited_and_other_bytes_are_kept(bench: &Bench) {
    fs::write(bench.path("file"), b"\xff=1\na=1").unwrap();
    symlink("file", bench.path("link")).unwrap();
    std::thread::scope(|scope| {
        for line in ["x", "x", "y", "y"] {
            scope.spawn(move || bench.run("lineinfile", json!({"path": "@/link", "line": line})));
        }
    });
    bench.run("replace", json!({"path": "@/link", "regexp": "^[xy]$", "replace": "z"}));
    bench.run("blockinfile", json!({"path": "@/link", "block": "b", "marker": "#{mark}", "insertafter": "^a"}));
    assert_eq!(fs::read(bench.path("file")).unwrap(), b"\xff=1\na=1\n#BEGIN\nb\n#END\nz\nz\n");
}

fn check_mode_changes_nothing(bench: &Bench) {
    let bench = Bench { check_mode: true, ..Bench::on(bench.host.clone()) };
    for (module, arguments) in [
        ("copy", json!({"content": "a", "dest": "@/a"})),
        ("file", json!({"path": "@/a/b", "state": "directory"})),
        ("file", json!({"path": "@/a", "state": "touch"})),
        ("file", json!({"path": "@/", "state": "absent"})),
        ("lineinfile", json!({"path": "@/a/b", "line": "a", "create": true})),
        ("shell", json!({"cmd": "touch @/a", "creates": "@/a"})),
    ] {
        assert!(bench.run(module, arguments).changed, "{module}");
    }
    assert_eq!(fs::read_dir(&bench.folder).unwrap().count(), 0);
}

fn scripts_and_facts_work(bench: &Bench) {
    fs::write(bench.path("my tool"), "#!/bin/sh\necho \"$1\"").unwrap();
    assert_eq!(bench.run("script", json!({"cmd": "'my tool' 'a b'"})).text("stdout"), Some("a b\n"));
    fs::write(bench.path("site.fact"), "[main]\nrack = 4").unwrap();
    let facts = &bench.run("setup", json!({"fact_path": "@/"})).fields["ansible_facts"];
    assert_eq!(
        (&facts["ansible_kernel"], &facts["ansible_user_id"]),
        (&json!(output("uname -r")), &json!(output("id -un")))
    );
    assert_eq!(
        (&facts["ansible_local"]["site"]["main"]["rack"], &facts["ansible_lo"]["ipv4"]["netmask"]),
        (&json!("4"), &json!("255.0.0.0"))
    );
    assert!(
        facts["ansible_memtotal_mb"].as_u64() > Some(0) && facts["ansible_date_time"]["epoch"].is_string(),
        "{facts}"
    );
    let filtered = bench.run("setup", json!({"gather_subset": "!all", "filter": ["system", "ansible_mem*"]}));
    assert_eq!(filtered.fields["ansible_facts"], json!({"ansible_system": "Linux"}));
}

fn a_tcp_connection_starts_on_the_host(bench: &Bench) {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let interrupt = Interrupt::default();
    let mut connection = bench.host.connect("127.0.0.1", port, &Watch::brief(&interrupt)).unwrap();
    let (mut accepted, _) = listener.accept().unwrap();
    let mut writer = connection.clone();
    std::thread::spawn(move || writer.write_all(b"ping").unwrap());
    std::io::copy(&mut accepted.try_clone().unwrap().take(4), &mut accepted).unwrap();
    drop((accepted, listener));
    let mut echoed = String::new();
    connection.read_to_string(&mut echoed).unwrap();
    assert_eq!(echoed, "ping");
    assert!(matches!(bench.host.connect("127.0.0.1", port, &Watch::brief(&interrupt)), Err(Error::Failed(_))));
}
