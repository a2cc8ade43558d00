//! Generated playbooks are failed or killed at a random point, resumed, and compared with an unbroken run.
//!
//! `STRICTPLAY_TEST_KILLS=1000` runs that many kills in place of the usual few.

use std::fmt::Write;
use std::time::Duration;

use crate::support::{Test, wait_until};

const HOSTS: [&str; 3] = ["a", "b", "c"];
const RUN: &str = "-i a,b,c -c local play.yml";

/// Logs its name, and fails or kills the runner if the file `trap` names it.
const STEP: &str = r#"#!/bin/sh
if [ -e trap ] && read -r when who < trap && [ "$who" = "$1 $2" ]; then
  rm trap
  case $when in
    fail) exit 1 ;;
    before) kill -9 "$(cat pid)"; exit 1 ;;
    after) echo "$2" >> "log.$1"; kill -9 "$(cat pid)"; exit ;;
  esac
fi
echo "$2" >> "log.$1"
echo "$2"
"#;

struct Generator {
    state: u64,
    next_name: usize,
    files: Vec<(String, String)>,
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) as usize % bound
    }

    /// Steps in a block that has `rescue` or `always` have a name that starts with `r`: they may be repeated.
    fn tasks(&mut self, depth: usize, prefix: &str) -> String {
        let tasks: Vec<String> = (0..1 + self.below(3)).map(|_| self.task(depth, prefix)).collect();
        format!("[{}]", tasks.join(", "))
    }

    fn task(&mut self, depth: usize, prefix: &str) -> String {
        self.next_name += 1;
        let id = self.next_name;
        let step = |suffix: &str| format!("command: './step {{{{ inventory_hostname }}}} {prefix}{id}{suffix}'");
        let inner = |own: &str| if prefix.starts_with('r') { prefix.to_owned() } else { format!("{own}{prefix}") };
        match self.below(if depth < 2 { 11 } else { 6 }) {
            0 => format!("{{{}, register: last}}", step("")),
            1 => format!("{{{}, loop: [1, 2, 3]}}", step("-{{ item }}")),
            2 => format!("{{{}, notify: h{}}}", step(""), self.below(2)),
            3 => format!("{{{}, when: inventory_hostname != '{}'}}", step(""), HOSTS[self.below(3)]),
            4 if !prefix.starts_with('r') => {
                format!("{{set_fact: {{trail: \"{{{{ trail ~ last.stdout | default('') }}}}{id}\"}}}}")
            }
            4 | 5 => format!("{{{}}}", step("")),
            6 | 7 => {
                let body = self.tasks(depth + 1, &format!("{prefix}{{{{ v{id} }}}}"));
                self.files.push((format!("{id}.yml"), body));
                format!("{{include_tasks: {id}.yml, loop: [x, y], loop_control: {{loop_var: v{id}}}}}")
            }
            8 => format!(
                "{{block: {}, always: {}}}",
                self.tasks(depth + 1, &inner("r")),
                self.tasks(depth + 1, &inner("r"))
            ),
            9 => {
                let body = self.tasks(depth + 1, &inner("r"));
                format!(
                    "{{block: [{{block: {body}}}, {{command: /bin/false}}], rescue: {}}}",
                    self.tasks(depth + 1, &inner("r"))
                )
            }
            _ => format!("{{block: {}}}", self.tasks(depth + 1, prefix)),
        }
    }

    fn project(mut self) -> (Self, Vec<(String, String)>) {
        let mut playbook = String::new();
        for play in 0..1 + self.below(2) {
            let handler =
                |name: &str| format!("{{name: {name}, command: './step {{{{ inventory_hostname }}}} p{play}{name}'}}");
            let (serial, tasks, more) = (self.below(3), self.tasks(0, "t"), self.tasks(0, "t"));
            let end = format!("[{{command: './step {{{{ inventory_hostname }}}} end{play}-{{{{ trail | hash }}}}'}}]");
            let tasks = format!(
                "[{{block: {tasks}}}, {{block: {more}}}], post_tasks: {end}, handlers: [{}, {}]",
                handler("h0"),
                handler("h1")
            );
            writeln!(
                playbook,
                "- {{hosts: all, gather_facts: false, serial: {serial}, vars: {{trail: ''}}, tasks: {tasks}}}"
            )
            .unwrap();
        }
        let files = std::mem::take(&mut self.files)
            .into_iter()
            .chain([("play.yml".into(), playbook), ("step".into(), STEP.into())])
            .collect();
        (self, files)
    }
}

fn logs(test: &Test) -> [Vec<String>; 3] {
    HOSTS.map(|host| {
        std::fs::read_to_string(test.path(&format!("log.{host}")))
            .unwrap_or_default()
            .lines()
            .map(str::to_owned)
            .collect()
    })
}

/// Returns whether the run was really broken.
fn breaks_and_resumes(seed: u64, kills: bool) -> bool {
    let (mut random, files) = Generator { state: seed, next_name: 0, files: Vec::new() }.project();
    let fresh = || files.iter().fold(Test::new(), |test, (path, text)| test.file(path, text));
    let (unbroken, test) = (fresh(), fresh());
    let took = unbroken.run(RUN).succeeds().elapsed;
    let (expected, host) = (logs(&unbroken), random.below(3));
    // A failure inside a block could be rescued, and that is another run, not a broken one.
    let targets: Vec<&String> = expected[host]
        .iter()
        .filter(|name| kills || !name.starts_with('r') || !files.iter().any(|(_, text)| text.contains("rescue")))
        .collect();
    let how = if kills { ["before", "after", "timed"][random.below(3)] } else { "fail" };
    if how == "timed" {
        let running = test.spawn(RUN);
        test.wait_for("log.a");
        std::thread::sleep(Duration::from_micros(random.below(took.as_micros() as usize) as u64));
        running.signal("KILL");
        running.wait();
    } else {
        test.write("trap", &format!("{how} {} {}\n", HOSTS[host], targets[random.below(targets.len())]));
        test.sh(&format!("echo $$ > pid; exec strictplay {RUN}"));
    }
    if test.run("runs").stdout.contains(" done") {
        return false;
    }
    wait_until("the old steps to end", || {
        test.sh("for p in $(pgrep -x step); do [ /proc/$p/cwd -ef . ] && echo $p; done").stdout.is_empty()
    });
    let before = logs(&test);
    wait_until("the old process to end", || !test.run("resume --dry-run").stderr.contains("still running"));
    test.run("resume --yes").succeeds();
    for ((expected, before), after) in expected.iter().zip(before).zip(logs(&test)) {
        let context =
            format!("seed {seed}, {how}:\nexpected {expected:?}\nbefore {before:?}\nafter {after:?}\n{files:#?}");
        let again = &after[before.len()..];
        assert!(expected.ends_with(again), "what resume ran is not the end of the unbroken run; {context}");
        let restart = expected.len() - again.len();
        assert!(before.starts_with(&expected[..restart]), "a step was skipped; {context}");
        let repeated = &before[restart..];
        let is_allowed = if kills { repeated.len() <= 1 } else { repeated.iter().all(|name| name.starts_with('r')) };
        assert!(is_allowed, "{repeated:?} were repeated; {context}");
    }
    true
}

#[test]
fn a_failed_run_resumes_to_the_same_end() {
    assert!((0..25).all(|seed| breaks_and_resumes(seed, false)));
}

#[test]
fn a_killed_run_resumes_to_the_same_end() {
    let wanted = std::env::var("STRICTPLAY_TEST_KILLS").map_or(25, |count| count.parse().unwrap());
    assert_eq!(
        (1_000..1_000 + 3 * wanted as u64).filter(|seed| breaks_and_resumes(*seed, true)).take(wanted).count(),
        wanted
    );
}
