//! The rules of docs/shell.md, on each shell.

use std::process::Command;

use serde_json::json;
use strictplay_modules::{Note, Outcome};

use crate::harness::Bench;

/// Calls `check` with the outcome of `script` on each shell, in a new folder.
fn on_shells(shells: &[&str], script: &str, check: impl Fn(&Bench, &str, Outcome)) {
    for shell in shells {
        let bench = Bench::local();
        let program = if *shell == "ash" { "busybox" } else { shell };
        let found = Command::new("sh").args(["-c", &format!("command -v {program}")]).output().unwrap();
        assert!(found.status.success(), "{program} is not installed");
        let link = bench.path(shell);
        std::os::unix::fs::symlink(String::from_utf8(found.stdout).unwrap().trim(), &link).unwrap();
        let outcome = bench.run("shell", json!({"cmd": script, "executable": link, "chdir": "@/"}));
        check(&bench, shell, outcome);
    }
}

const ALL: &[&str] = &["dash", "bash", "ash"];

/// Each script ends as it does in the bare shell, with the same output.
fn pass_on(shells: &[&str], scripts: &[&str]) {
    for script in scripts {
        on_shells(shells, script, |bench, shell, outcome| {
            let folder = tempfile::tempdir().unwrap();
            let bare = Command::new(bench.path(shell)).args(["-c", script]).current_dir(&folder).output().unwrap();
            let expected = String::from_utf8(bare.stdout).unwrap();
            let seen = (outcome.rc(), outcome.text("stdout"), outcome.notes.as_slice());
            assert_eq!(
                seen,
                (Some(0), Some(expected.trim_end_matches('\n')), &[][..]),
                "{shell}: {script}\n{outcome:?}"
            );
        });
    }
}

fn pass(scripts: &[&str]) {
    pass_on(ALL, scripts);
}

/// Each script fails with this status, names this text, and never makes the file `reached`.
fn fail_on(shells: &[&str], cases: &[(&str, i64, &str)]) {
    for (script, rc, named) in cases {
        on_shells(shells, script, |bench, shell, outcome| {
            let message = outcome.text("msg").unwrap();
            let seen = (outcome.failed, outcome.rc(), message.ends_with(named), bench.path("reached").exists());
            assert_eq!(seen, (true, Some(*rc), true, false), "{shell}: {script}\n{outcome:?}");
            assert_eq!(outcome.text("cmd"), Some(*script));
        });
    }
}

fn fail(cases: &[(&str, i64, &str)]) {
    fail_on(ALL, cases);
}

#[test]
fn a_failed_line_stops_the_script() {
    fail(&[
        ("true\nsh -c 'exit 3'\ntouch reached", 3, "line 2: sh -c 'exit 3'"),
        ("true && false; touch reached", 1, "line 1: false"),
        ("echo é # it's\n  A=1 \\\n  false \\\n  x\ntouch reached", 1, "line 2: A=1 \\\n  false \\\n  x"),
        ("for a in 1 2; do false; touch reached; done", 1, "false"),
        ("if true; then false; fi; touch reached", 1, "false"),
        ("case a in a) false;; esac; touch reached", 1, "false"),
        ("(exit 4); touch reached", 4, "(exit 4)"),
        ("(false; touch reached); touch reached", 1, "false"),
        ("f() { false; touch reached; }; f", 1, "false"),
        ("f() { return 5; }\nf; touch reached", 5, "line 2: f"),
        ("cat <<E >out\ntext\nE\nfalse <<-E\n\ttext\n\tE\ntouch reached", 1, "line 4: false <<-E"),
        (">out false; touch reached", 1, ">out false"),
        ("trap 'exit 0' EXIT; false; touch reached", 1, "false"),
        ("echo '$?' # $?\nfalse; touch reached", 1, "false"),
        ("grep -q a /dev/null; touch reached", 1, "grep -q a /dev/null"),
        ("no-such-program; touch reached", 127, "no-such-program"),
        ("false 2>&1 >/dev/null; touch reached", 1, ">/dev/null"),
    ]);
    fail_on(&["dash"], &[("while read a; do :; done <missing; touch reached", 2, "done <missing")]);
    fail_on(&["bash"], &[("a=(1 2); [[ ${a[0]} = 2 ]]; touch reached", 1, "[[ ${a[0]} = 2 ]]")]);
}

#[test]
fn a_failed_stage_stops_the_script() {
    fail(&[
        ("sh -c 'exit 3' | cat; touch reached", 3, "a pipeline stage on line 1: sh -c 'exit 3'"),
        ("echo a |\n  false |\n  cat\ntouch reached", 1, "line 2: false"),
        ("echo a | false; touch reached", 1, "false"),
        ("{ echo a; exit 6; } | cat; touch reached", 6, "{ echo a; exit 6; }"),
        ("echo a | while read a; do false || exit 7; done; touch reached", 7, "done"),
        ("false <<E | cat\ntext\nE\ntouch reached", 1, "false <<E"),
        ("grep a missing | cat; touch reached", 2, "grep a missing"),
        ("sh -c 'exit 23' | cat; touch reached", 23, "sh -c 'exit 23'"),
        ("f() { false | cat; touch reached; }; f", 1, "false"),
        ("if true; then echo; fi | false | cat", 1, "false"),
    ]);
}

#[test]
fn a_failed_substitution_stops_the_script_before_its_command() {
    fail(&[
        ("touch reached $(sh -c 'exit 3')", 3, "sh -c 'exit 3'"),
        ("touch \"reached$(false)\"", 1, "false"),
        ("touch reached `false`", 1, "false"),
        ("touch reached $(echo $(false))", 1, "false"),
        ("touch reached $(false | cat)", 1, "false"),
        ("touch reached $(exit 4)", 4, "a substitution on line 1: $(exit 4)"),
        ("a=$(false); touch reached", 1, "false"),
        ("export a=$(false); touch reached", 1, "false"),
        ("echo ${a:-$(false)}; touch reached", 1, "false"),
        ("for a in $(false) b; do touch reached; done", 1, "false"),
        ("touch reached $(false) | cat", 1, "false"),
        ("cat <<E\n$(false)\nE\ntouch reached", 1, "line 2: false"),
    ]);
}

#[test]
fn a_tested_command_is_no_failure() {
    pass(&[
        "if false | cat; then echo a; else echo b; fi",
        "if [ -z \"$(false)\" ]; then echo a; elif false; then echo b; fi",
        "while false; do :; done; until false | true; do :; done; ! true; echo a",
        "false && echo a; false | cat || echo b; echo $(false) && echo c",
        "f() { false; false | cat; echo in $(false); }; if f; then echo a; fi; f || echo b",
        "g() { false; echo g; }; f() { g && echo f; }; f",
        "for a in 1 2; do [ $a = 1 ] && echo $a; done; echo b",
        "for a in 1 2; do [ $a = 1 ] && echo $a; done | cat",
        "echo 1 >in; while read a; do [ $a = 2 ] && echo $a; done <in; echo b",
        "a=$(test -e missing && echo yes); echo \"[$a]\"",
        "false & wait; echo a",
    ]);
}

#[test]
fn a_reader_may_stop_early() {
    pass(&[
        "yes | head -n 1",
        "yes | cat | grep -q y; echo a",
        "{ yes; echo a; } | head -n 1",
        "while :; do false || echo a; done | head -n 1",
        "while :; do false && :; printf '%s\\n' a; done | head -n 1",
        "sh -c 'trap \"\" PIPE; while echo a; do :; done; exit 23' | head -n 1",
        "echo $(yes | head -n 1)",
    ]);
    pass_on(&["bash"], &["set -o pipefail; yes | head -n 1; echo a"]);
}

#[test]
fn a_grep_may_find_nothing_before_the_last_stage_or_in_a_substitution() {
    pass(&[
        "echo a | grep b | wc -l",
        "echo a | LC_ALL=C env grep -E b | wc -l",
        "a=$(echo a | grep b); echo \"[$a]\" $(grep a /dev/null)",
        "set -e; echo $(grep a /dev/null); echo a",
        "f() { grep a /dev/null; }; f | wc -l; (grep a /dev/null) | wc -l",
    ]);
}

#[test]
fn a_silenced_command_may_fail_unless_it_is_last() {
    pass(&[
        "ls missing 2>/dev/null | wc -l",
        "ls missing >/dev/null 2>&1; echo a",
        "{ false; echo a; } 2>/dev/null; (ls missing 2>/dev/null); echo b",
        "a=$(cat missing 2>/dev/null); echo a",
        "exec 2>/dev/null; false; echo a",
    ]);
    pass_on(&["bash"], &["ls missing &>/dev/null; echo a"]);
    fail(&[("true; false 2>/dev/null", 1, "non-zero return code")]);
}

#[test]
fn a_script_that_judges_its_lines_still_has_stages_and_substitutions_checked() {
    pass(&[
        "false; echo $?",
        "true | false; echo \"${?}\" | cat",
        "a=$(sh -c 'exit 3'); echo $?",
        "false; echo $(echo a) $?",
        "set +e; false; echo a",
        "f() { echo $?; }; false; f",
        "set -eu; f() { false && :; echo a; }; f | cat; echo $(f)",
    ]);
    pass_on(&["bash"], &["false | true; echo ${PIPESTATUS[0]}", "false; if [[ $? = 1 ]]; then echo a; fi"]);
    fail(&[
        ("false | cat; echo $?; touch reached", 1, "false"),
        ("set -e; false | cat; touch reached", 1, "false"),
        ("set -e; { false; echo a; } | cat; touch reached", 1, "{ false; echo a; }"),
        ("set +e; touch reached $(false)", 1, "false"),
        ("set -e; false; touch reached", 1, "non-zero return code"),
    ]);
}

#[test]
fn checks_change_nothing_else() {
    pass(&[
        "a=1 b=$(echo $a); echo $b; set -- x 'y z'; printf '[%s]' \"$@\" $(echo '1  2') \"$(echo '1  2')\"",
        "cat <<E | tr a b; cat <<'F'\na $(echo a) \\$(false)\nE\n$(false)\nF",
        "a=$(cat <<E\nit's (\nE\n); echo \"$a\" \"$(cat <<E\nb\nE\n)\"",
        "echo $(\n# a comment\necho a # another\n) $((1 + $(echo 2))) `echo \\`echo b\\``",
        "f() ( cd /; pwd ); f; g() { echo \"$1\"; } >out; g a; cat out",
        "for a in 1 2 3; do [ $a = 1 ] && continue; echo $a; break; done",
        "case $(echo a) in (a) echo 1;; b) ;; *) echo 2\nesac",
        "echo $(echo a;) $(sleep 0 &) $(); env | grep -c _sp_ | cat",
        "IFS=1; set -Cu; echo a | cat; true\n\n# the end",
        "alias a='echo b'\nif true; then\n  if true; then echo fi; fi\nfi >out; cat out",
    ]);
    pass_on(
        &["bash"],
        &[
            "echo a >in; echo $(<in); cat <(echo b) |& cat; read a <<<$(echo c); echo $a",
            "mkdir a; cd $_; basename $PWD; n=0; ((n++)); echo $LINENO $n",
            "function f { echo a; }; export -f f; bash -c f",
            "a=($(echo 1 2)); echo ${#a[@]}; time echo a | cat; shopt -s lastpipe; echo b | read b; echo $b",
        ],
    );
}

#[test]
fn a_trace_and_the_shells_messages_show_only_the_script() {
    on_shells(&["dash"], "set -x\necho a\nnope", |bench, shell, outcome| {
        let expected = format!("+ echo a\n+ nope\n{}: 3: nope: not found", bench.path(shell).display());
        assert_eq!(outcome.text("stderr"), Some(&*expected));
    });
}

#[test]
fn a_script_that_cannot_be_parsed_stops_at_a_failed_line_and_is_noted() {
    on_shells(&["bash"], "select a in; do :; done </dev/null || :; false; touch reached", |bench, _, outcome| {
        assert!(outcome.failed && !bench.path("reached").exists());
        assert!(matches!(outcome.notes[..], [Note::Unverified(_)]));
    });
}

#[test]
fn a_lenient_script_runs_as_it_is() {
    let bench = Bench { strict: false, ..Bench::local() };
    assert_eq!(bench.run("shell", json!({"cmd": "false; false | cat; echo a"})).text("stdout"), Some("a"));
}

#[test]
fn a_long_script_runs_and_is_not_in_the_arguments() {
    let script = format!("{}cat /proc/$$/cmdline", ": hunter2\n".repeat(8000));
    let outcome = Bench::local().run("shell", json!({"cmd": script}));
    let arguments = outcome.text("stdout").unwrap();
    assert!(arguments.contains("eval") && !arguments.contains("hunter2"), "{arguments}");
}
