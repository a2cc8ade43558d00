//! The examples, and the playbooks and commands in the docs, do what they say.

use crate::support::{REPOSITORY, Test};

fn page(name: &str) -> String {
    std::fs::read_to_string(format!("{REPOSITORY}/{name}")).unwrap()
}

fn pages() -> Vec<String> {
    let docs = std::fs::read_dir(format!("{REPOSITORY}/docs"))
        .unwrap()
        .map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    docs.filter(|name| name.ends_with(".md")).chain(["README.md".to_owned(), "CHANGELOG.md".to_owned()]).collect()
}

fn blocks<'a>(text: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    text.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[test]
fn each_example_passes_and_fails_as_its_first_line_says() {
    let examples = std::fs::read_dir(format!("{REPOSITORY}/examples")).unwrap().map(|entry| entry.unwrap().path());
    let playbooks: Vec<_> =
        examples.filter(|path| path.extension().is_some_and(|extension| extension == "yml")).collect();
    assert!(playbooks.len() >= 4);
    for playbook in playbooks {
        let (test, text) = (Test::new(), std::fs::read_to_string(&playbook).unwrap());
        test.run(&playbook.display().to_string()).succeeds();
        if let Some((flags, _)) = text.split_once("Try `").and_then(|(_, rest)| rest.split_once('`')) {
            test.run(&format!("{} {flags}", playbook.display())).exits(2);
        }
    }
}

/// Every line that the page shows is in the real output, apart from the name of the run.
#[test]
fn the_readmes_failing_run_and_resume_are_real() {
    let (test, readme) = (Test::new(), page("README.md"));
    test.sh("cp -r $REPOSITORY/examples .").succeeds();
    let session = blocks(&readme, "console").next().unwrap();
    assert_eq!(session.matches("$ strictplay").count(), 2);
    for (command, shown) in session.split("$ ").filter_map(|part| part.split_once('\n')) {
        let lines = shown.lines().map(str::trim_end).filter(|line| *line != "..." && !line.contains("20270"));
        lines.fold(test.sh(command), |ran, line| ran.says(line));
    }
}

#[test]
fn the_quick_start_works() {
    let (test, text) = (Test::new(), page("docs/quick-start.md"));
    let script: String = blocks(&text, "sh").filter(|block| !block.contains("cargo install")).collect();
    let guarded = format!("set -e; trap 'strictplay playbooks/local-cluster.yml -e state=absent' EXIT\n{script}");
    test.sh("cp -r $REPOSITORY/playbooks .").succeeds();
    let home = test.path("").display().to_string();
    test.env("HOME", &home)
        .env("XDG_CACHE_HOME", "")
        .sh(&guarded)
        .succeeds()
        .says("less than or equal to memory limit")
        .says("Resuming run");
}

#[test]
fn the_yaml_in_the_docs_is_accepted() {
    let mut checked = 0;
    for name in pages() {
        for block in blocks(&page(&name), "yaml").filter(|block| block.starts_with("- ")) {
            let is_refused = block.contains("# refused");
            Test::new().file("example.yml", block).run("check example.yml").exits(is_refused.into());
            checked += 1;
        }
    }
    assert!(checked > 5);
}

#[test]
fn links_between_pages_lead_somewhere() {
    for name in pages() {
        let (text, folder) = (page(&name), std::path::Path::new(REPOSITORY).join(&name).with_file_name(""));
        let targets = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next())
            .filter(|target| !target.contains("://"));
        targets.for_each(|target| assert!(folder.join(target).exists(), "{name} links to {target}"));
    }
}

#[test]
fn the_job_is_accepted_and_its_command_resumes() {
    let test = Test::new().on_cluster().file("key", &"k".repeat(64)).env("STRICTPLAY_KEY_FILE", "key");
    test.sh("kubectl apply --dry-run=server --validate=strict --filename $REPOSITORY/examples/kubernetes-job.yaml; cp -r $REPOSITORY/playbooks .").succeeds().says("job.batch/installer");
    let manifest = page("examples/kubernetes-job.yaml");
    let command = manifest.split_once("command: [").unwrap().1.split_once(']').unwrap().0.replace(',', "");
    let command = format!("XDG_CACHE_HOME=$PWD {command} -e metrics_namespace=$NS");
    test.sh(&format!("{command} -e metrics_collector_limits_memory=1Mi")).exits(2);
    test.sh(&command).succeeds().says("Resuming run");
}
