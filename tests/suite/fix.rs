//! `strictplay fix`.

use crate::support::Test;

const HEAD: &str = "# é\n- command: a   # stays\n  register: r\n";
const TAIL: &str = "\n  # after\n\n- ping:";

fn fixed(list: &str, flags: &str) -> String {
    let test = Test::new().file("tasks.yml", &format!("{HEAD}{list}{TAIL}"));
    test.run(&format!("fix tasks.yml {flags}")).succeeds();
    test.run("check tasks.yml").succeeds();
    test.read("tasks.yml").strip_prefix(HEAD).unwrap().strip_suffix(TAIL).unwrap().to_owned()
}

#[test]
fn only_the_list_changes() {
    for (list, flags, expected) in [
        (
            "  failed_when:\n    - r.rc != 0\n    - \"'x' not in r.stderr\"",
            "",
            "  failed_when:\n    all:\n      - r.rc != 0\n      - \"'x' not in r.stderr\"",
        ),
        (
            "  failed_when:  # why\n  - r.a\n  # between\n  - >\n    r.b",
            "--assume any",
            "  failed_when:  # why\n    any:\n    - r.a\n    # between\n    - >\n      r.b",
        ),
        ("  failed_when: [\"r['a']\", r.b]  # why", "--assume all", "  failed_when: {all: [\"r['a']\", r.b]}  # why"),
        (
            "  failed_when:\n    - r.a or r.b  # why\n    - \"' #' in r.c\"",
            "--assume all --expression",
            "  failed_when: \"(r.a or r.b) and ' #' in r.c\"\n  # why",
        ),
        ("  failed_when: [r.a, r.b]", "--assume any --expression", "  failed_when: r.a or r.b"),
        ("  failed_when: [r.a or(r.b), r.c]", "--assume all --expression", "  failed_when: (r.a or(r.b)) and r.c"),
        (
            "  failed_when: [\n    r.a,  # one\n    r.b\n  ]",
            "--assume any --expression",
            "  failed_when: r.a or r.b\n  # one",
        ),
        (
            "  failed_when: &both\n    - r.a\n    - r.b\n- {command: b, failed_when: *both}",
            "--assume any --expression",
            "  failed_when: &both r.a or r.b\n- {command: b, failed_when: *both}",
        ),
        (
            "  when: &both [r.a, r.b]\n  failed_when: *both\n- {command: b, failed_when: *both}",
            "--assume any",
            "  when: &both [r.a, r.b]\n  failed_when: {any: *both}\n- {command: b, failed_when: {any: *both}}",
        ),
        (
            "  when: &both [r.a, r.b]\n  failed_when: *both  # why",
            "--assume all --expression",
            "  when: &both [r.a, r.b]\n  failed_when: r.a and r.b  # why",
        ),
        ("  failed_when: [r.a]", "", "  failed_when: [r.a]"),
        ("  failed_when: [r.a, r.b]\n  strict: false", "", "  failed_when: [r.a, r.b]\n  strict: false"),
    ] {
        assert_eq!(fixed(list, flags), expected);
    }
}

#[test]
fn line_endings_the_mark_and_the_mode_are_kept() {
    let test = Test::new().file(
        "tasks.yml",
        "\u{feff}- command: a\r\n  failed_when:\r\n    - a\r\n    - b\r\n- command: b\r\n  failed_when: [c, d]\r\n",
    );
    test.sh("chmod 640 tasks.yml; strictplay fix . --assume any 2>/dev/null; stat -c %a tasks.yml").prints("640");
    assert_eq!(
        test.read("tasks.yml"),
        "\u{feff}- command: a\r\n  failed_when:\r\n    any:\r\n      - a\r\n      - b\r\n- command: b\r\n  failed_when: {any: [c, d]}\r\n"
    );
}

#[test]
fn an_unclear_list_is_asked_about_or_left() {
    for list in [
        "[\"'error' in r.stderr\", r.rc != 0]",
        "[r.rc != 0, \"'x' not in r.stdout\"]",
        "[not r.failed, \"'x' not in r.stderr\"]",
        "[r.rc < 1, \"'x' not in r.stderr\"]",
        "[r.rc == 0, \"'x' not in r.stderr\"]",
    ] {
        let text = format!("- {{command: a, register: r, failed_when: {list}}}");
        let test = Test::new().file("tasks.yml", &text);
        test.run("fix tasks.yml").exits(1).says("--assume");
        test.run("fix tasks.yml --assume any --diff")
            .succeeds()
            .says("+- {command: a, register: r, failed_when: {any: [");
        assert_eq!(test.read("tasks.yml"), text);
        test.sh("(sleep 0.5; echo any) | script -qec 'strictplay fix tasks.yml' /dev/null").succeeds();
        assert!(test.read("tasks.yml").contains("{any: ["));
    }
}

#[test]
fn files_and_templates_are_data_only_inside_the_project() {
    let list = "- {command: a, failed_when: [a, b]}";
    let test = Test::new()
        .file("files/repo/tasks.yml", list)
        .file("files/repo/roles/a/files/payload.yml", list)
        .file("files/repo/roles/a/templates/job.yml", "{% if a %}failed_when{% endif %}");
    test.run("check files/repo").exits(1).says("bare-failed-when");
    test.run("fix files/repo --assume all").succeeds().says("1 list rewritten");
    assert_eq!(test.read("files/repo/roles/a/files/payload.yml"), list);
}
