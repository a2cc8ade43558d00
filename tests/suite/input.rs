//! Files as people really save them, and input past the limits.

use proptest::prelude::*;

use crate::support::Test;

const FILES: [(&str, &str); 6] = [
    (
        "play.yml",
        "- hosts: web\n  gather_facts: false\n  vars_files: [vars.yml]\n  tasks:\n    - name: Écrire 日本語\n      template: {src: t.j2, dest: ./out}\n    - shell: |\n        echo {{ size }} \\\n          {{ city }} >> out\n        echo end >> out\n",
    ),
    ("hosts", "[web]\nweb1 ansible_connection=local size=3\n[web:vars]\ncity=Zürich\n"),
    ("vars.yml", "text: |-\n  one\n  два\n"),
    ("group_vars/web.yml", "color: red\n"),
    ("ansible.cfg", "[defaults]\ninventory = hosts\n"),
    ("t.j2", "{{ text }} {{ color }} {{ size + 1 }}\n{{ city }};"),
];

#[test]
fn ordinary_files_give_the_same_result_as_clean_ones() {
    let only_yaml =
        |path: &str, text: &str, changed: String| if path.ends_with(".yml") { changed } else { text.to_owned() };
    type Variant<'a> = &'a dyn Fn(&str, &str) -> String;
    let variants: [Variant<'_>; 6] = [
        &|_, text| text.to_owned(),
        &|_, text| text.replace('\n', "\r\n"),
        &|_, text| format!("\u{feff}{text}"),
        &|_, text| text.trim_end().to_owned(),
        &|path, text| only_yaml(path, text, format!("---\n{text}...\n")),
        &|path, text| only_yaml(path, text, format!("# note\n---\n---\n{text}---\n")),
    ];
    for (index, variant) in variants.iter().enumerate() {
        let test = FILES.iter().fold(Test::new(), |test, (path, text)| test.file(path, &variant(path, text)));
        test.run("play.yml").succeeds().says("Écrire 日本語");
        assert_eq!(test.read("out"), "one\nдва red 4\nZürich;3 Zürich\nend\n", "variant {index}");
    }
}

#[test]
fn common_slips_are_named() {
    let test = Test::new();
    for (bytes, said) in [
        (r"- hosts: all\n\ttasks: []\n", "tab"),
        (r"- hosts: {{ target }}\n", "quote a value that starts with `{{`"),
        (r"- hosts: all\n  name: {{ a }} b\n", "quote a value that starts with `{{`"),
        (r"- hosts: all\n  name: caf\xe9\n", "play.yml:2: the file is not UTF-8"),
        (r"\xff\xfe-\0 \0", "not UTF-8"),
        (r"- hosts:\xc2\xa0all\n  name: a\n", "no-break space"),
        (r"hosts: all\n", "start each play with"),
        ("", "empty"),
    ] {
        test.sh(&format!("printf -- '{bytes}' > play.yml; strictplay play.yml")).exits(1).says(said);
    }
}

#[test]
fn output_that_is_not_utf_8_does_not_break_a_run() {
    Test::tasks("- {command: printf 'a\\377b', register: r}\n- assert: {that: r.stdout | length == 3}")
        .run("play.yml -v --stream")
        .succeeds();
}

/// Runs under a cap on memory and time.
fn capped(test: &Test) -> crate::support::Ran {
    test.sh("ulimit -d 1500000; timeout 100 strictplay play.yml").never_says("panic")
}

#[test]
fn input_past_a_limit_is_refused() {
    let laughs: String = (1..12)
        .map(|level| format!("      a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 9].join(", ")))
        .collect();
    for (tasks, code, said) in [
        (format!("- set_fact:\n      a0: &a0 lol\n{laughs}"), 1, "aliases expand past the limit"),
        (format!("- debug: {{msg: {}{}}}", "[".repeat(200), "]".repeat(200)), 1, "nested past the limit"),
        ("- {debug: {msg: '{{ a }}'}, vars: {a: '{{ b }}', b: '{{ a }}'}}".to_owned(), 2, "recursive loop"),
        ("- debug: {msg: '{{ range(10 ** 12) | list }}'}".to_owned(), 2, "limit"),
        ("- debug: {msg: \"{{ 'a' * 10 ** 12 }}\"}".to_owned(), 2, "limit"),
        ("- include_vars: /dev/zero".to_owned(), 2, "over the limit of 64 MiB"),
        ("- {command: head -c 5000000000 /dev/zero, register: r}".to_owned(), 2, "more than 256 MiB"),
    ] {
        capped(&Test::tasks(&tasks)).exits(code).says(said);
    }
    Test::tasks("- ping:")
        .file("hosts", "node[0:99999999999]")
        .run("-i hosts play.yml")
        .exits(1)
        .says("limit of 100000 hosts");
}

#[test]
fn a_large_result_is_registered_whole() {
    capped(&Test::tasks(
        "- {command: seq 300000, register: r}\n- assert: {that: \"r.stdout_lines | length == 300000\"}",
    ))
    .succeeds();
}

/// Joins pieces of a format's own syntax at random, which gets further into a parser than random bytes do.
fn text_of(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 0..40).prop_map(|pieces| pieces.concat())
}

const YAML: &[&str] = &[
    "- ",
    "\n",
    "\n  ",
    "\n    ",
    ": ",
    "hosts",
    "tasks",
    "block",
    "when",
    "any",
    "not",
    "command",
    "loop",
    "vars",
    "roles",
    "action",
    "a",
    "é",
    "0",
    "1:2",
    "[",
    "]",
    "{",
    "}",
    ", ",
    "'",
    "\"",
    "{{",
    "}}",
    "&a ",
    "*a",
    "<<",
    "!unsafe ",
    "!!binary ",
    "|",
    ">-",
    "---",
    "#",
    "\t",
    "\r\n",
    "=",
    " and ",
    "(",
    ")",
    "? ",
    "\\",
];
const INI: &[&str] = &[
    "[",
    "]",
    ":vars",
    ":children",
    "\n",
    " ",
    "=",
    "a",
    "b",
    "all",
    "é",
    "0",
    "9",
    ":",
    "'",
    "\"",
    "{",
    "}",
    "(",
    ")",
    ",",
    "#",
    "\\",
    "::1",
    "-",
    "0x",
    "None",
];
const PATTERN: &[&str] = &[
    "all",
    "a",
    "é",
    ":",
    ",",
    "!",
    "&",
    "~",
    "*",
    "?",
    "[",
    "]",
    "(",
    ")",
    "0",
    "-1",
    "99999999999",
    "\\",
    " ",
    "::1",
];

/// `PROPTEST_RNG_SEED` and `PROPTEST_CASES` turn these into a fuzzer.
fn fuzzing() -> ProptestConfig {
    ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(fuzzing())]

    #[test]
    fn no_playbook_causes_a_panic(text in text_of(YAML), in_task: bool) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("play.yml");
        std::fs::write(&path, if in_task { format!("- hosts: all\n  tasks:\n  - command: a\n    when: {text}") } else { text }).unwrap();
        let loaded = strictplay::playbook::Loader::new(Default::default(), Default::default(), Default::default()).playbook(path.to_str().unwrap());
        prop_assert!(loaded.problems.iter().all(|problem| strictplay::excerpt::render(problem).starts_with("error")));
    }

    #[test]
    fn no_ini_inventory_causes_a_panic(text in text_of(INI)) {
        let file = tempfile::Builder::new().suffix(".ini").tempfile().unwrap();
        std::fs::write(&file, text).unwrap();
        match strictplay::inventory::Inventory::load(&[file.path().display().to_string()], &Default::default(), &Default::default()) {
            Ok(inventory) => prop_assert_eq!(inventory.hosts_of("all").len(), inventory.hosts.len()),
            Err(problems) => prop_assert!(problems.iter().all(|problem| strictplay::excerpt::render(problem).contains(".ini"))),
        }
    }

    #[test]
    fn no_host_pattern_causes_a_panic(pattern in text_of(PATTERN)) {
        let inventory = strictplay::inventory::Inventory::load(&["a,aa,é".to_owned()], &Default::default(), &Default::default()).unwrap();
        prop_assert!(inventory.select(&pattern).map_or(true, |selection| selection.hosts.len() <= 4));
    }

    #[test]
    fn no_damage_to_a_journal_causes_a_panic_or_a_wrong_record(edits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 0..4), cut: prop::sample::Index) {
        let fixture = std::path::Path::new(crate::support::REPOSITORY).join("tests/fixtures/journal-1/state");
        let (original, copy) = (strictplay::journal::Store::at(fixture.clone(), fixture.join("key")), tempfile::tempdir().unwrap());
        let run = &original.runs()[0];
        let mut bytes = std::fs::read(fixture.join("runs").join(run).join("journal")).unwrap();
        let length = bytes.len();
        edits.iter().for_each(|(at, byte)| bytes[at.index(length)] = *byte);
        bytes.truncate(cut.index(2 * length));
        std::fs::create_dir_all(copy.path().join("runs").join(run)).unwrap();
        std::fs::write(copy.path().join("runs").join(run).join("journal"), bytes).unwrap();
        if let Ok(journal) = strictplay::journal::Store::at(copy.path().to_owned(), fixture.join("key")).open(run, false) {
            let times = |records: &[strictplay::journal::Record]| records.iter().map(|record| record.time).collect::<Vec<_>>();
            prop_assert!(times(&original.open(run, false).unwrap().records).starts_with(&times(&journal.records)));
        }
    }
}
