//! Ordinary playbooks leave the same files and counts under ansible-playbook and strictplay.
//!
//! Each writes what it finds, variables included, into the folder `out`.

use crate::support::{Ran, Test};

const DESCRIBE: &str =
    "cd out && find . -printf '%p %y %m %l\\n' | sort && find . -type f -print0 | sort -z | xargs -0 tail -v -n +1";

fn counts(ran: &Ran) -> Vec<String> {
    let lines = ran.recap().lines().filter(|line| line.contains(" : ok="));
    lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

fn compare(arguments: &str, settings: &str) {
    let test = Test::new()
        .env("ANSIBLE_PIPELINING", "true")
        .env("ANSIBLE_PYTHON_INTERPRETER", "python3")
        .env("ANSIBLE_FORKS", "1");
    test.sh("cp -r $REPOSITORY/tests/differential/. .").succeeds();
    let [(ansible, expected), (own, found)] = ["ansible-playbook", "strictplay"].map(|program| {
        let ran =
            test.sh(&format!("rm -rf out; mkdir out; {settings} {program} -e out=$PWD/out {arguments}")).succeeds();
        (ran, test.sh(DESCRIBE).succeeds().stdout)
    });
    assert!(expected.lines().count() > 2 && !counts(&ansible).is_empty());
    assert!(
        expected == found,
        "{}",
        similar::TextDiff::from_lines(&expected, &found).unified_diff().header("ansible", "strictplay")
    );
    assert_eq!(counts(&own), counts(&ansible), "{}\n{}", ansible.stdout, own.stdout);
}

macro_rules! same_as_ansible {
    ($($name:ident: $arguments:literal $(with $settings:literal)?,)*) => {$(
        #[test]
        fn $name() {
            compare($arguments, concat!($($settings)?));
        }
    )*};
}

same_as_ansible! {
    commands: "modules_commands.yml",
    facts: "modules_facts.yml",
    files: "modules_files.yml",
    text: "modules_text.yml",
    templates: "templates.yml",
    template_files: "templates-files.yml",
    precedence: "-i engine/inventory engine/precedence.yml -e level_extra=extra",
    includes_and_roles: "-i engine/inventory engine/includes.yml",
    private_role_vars: "engine/private.yml" with "ANSIBLE_PRIVATE_ROLE_VARS=true",
    argument_specs: "engine/specs.yml",
    names_in_collections: "collection/play.yml",
    merged_maps: "-i merge/hosts.yml merge/play.yml -e @merge/extra.yml" with "ANSIBLE_HASH_BEHAVIOUR=merge",
    tags: "-i engine/inventory engine/includes.yml --tags picked --skip-tags dropped",
    handlers_and_blocks: "-i engine/inventory engine/handlers.yml",
    loops: "-i engine/inventory engine/loops.yml",
    inventory: "-i engine/inventory engine/hosts.yml",
}

#[test]
fn listings() {
    let test = Test::new();
    let lines = |program: &str, flags: &str| {
        let ran = test
            .sh(&format!(
                "cd $REPOSITORY/tests/differential; {program} -i engine/inventory engine/includes.yml {flags}"
            ))
            .succeeds();
        ran.stdout.lines().filter(|line| !line.contains("play #")).map(str::to_owned).collect::<Vec<_>>()
    };
    for flags in ["--list-tasks", "--list-tasks -t picked", "--list-tags", "--list-hosts -l web1", "--syntax-check"] {
        assert_eq!(lines("strictplay", flags), lines("ansible-playbook", flags), "{flags}");
    }
}
