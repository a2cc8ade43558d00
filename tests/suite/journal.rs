//! The journal on disk.

use crate::support::Test;

const JOURNAL: &str = "$STRICTPLAY_STATE_DIR/runs/*/journal";

fn failed_run() -> Test {
    let test = Test::tasks("- shell: echo one >> log\n- shell: echo two >> log\n- command: test -e fixed");
    test.run("play.yml").exits(2);
    test.file("fixed", "")
}

#[test]
fn only_its_owner_can_read_it() {
    failed_run().sh("find $STRICTPLAY_STATE_DIR -perm /077").prints("");
}

#[test]
fn a_torn_last_record_loses_nothing_before_it() {
    for tear in ["truncate -s -7 $j", "printf 'half a record' >> $j", "head -c 4096 /dev/zero >> $j"] {
        let test = failed_run();
        test.sh(&format!("j=$(echo {JOURNAL}); {tear}; strictplay resume && strictplay show")).succeeds();
        assert_eq!(test.log(), "one two", "{tear}");
    }
}

#[test]
fn a_journal_that_cannot_be_used_is_refused_and_left_as_it_is() {
    for (harm, said) in [
        ("printf XXXX | dd of=$j bs=1 seek=200 conv=notrunc", "is damaged"),
        ("echo text > $j", "is damaged"),
        ("sed -i '1s/journal 1/journal 2/' $j", "upgrade strictplay"),
        ("rm $STRICTPLAY_STATE_DIR/key", "cannot read the journal key"),
        ("seq 100 > $STRICTPLAY_STATE_DIR/key", "another key"),
    ] {
        let test = failed_run();
        test.sh(&format!("j=$(echo {JOURNAL}); {harm}; cp $j before")).succeeds();
        test.run("resume").exits(1).says(said);
        test.run("runs").succeeds().says("unreadable");
        test.sh(&format!("cmp before {JOURNAL}")).succeeds();
        assert_eq!(test.log(), "one two");
    }
}

#[test]
fn a_full_disk_halts_the_run_and_it_can_be_resumed() {
    let test =
        Test::tasks("- {shell: 'echo {{ item }} >> log; seq 3000', loop: '{{ range(20) }}'}\n- command: touch reached");
    let script = "mkdir disk; mount -t tmpfs -o size=100k none disk; export STRICTPLAY_STATE_DIR=$PWD/disk
        strictplay play.yml; echo exit $?; test -e reached && exit; mount -o remount,size=10m disk; strictplay resume";
    test.write("full", &format!("#!/bin/sh\n{script}"));
    test.sh("unshare --map-root-user --mount ./full")
        .succeeds()
        .says("No space left on device")
        .says("exit 2")
        .says("Resuming run");
    let mut items: Vec<String> = test.log().split(' ').map(str::to_owned).collect();
    items.dedup();
    assert_eq!(items.len(), 20);
}

#[test]
fn old_finished_runs_are_pruned_and_unfinished_ones_are_not() {
    let test = failed_run().file("other.yml", "- {hosts: localhost, gather_facts: false, tasks: [{ping: }]}");
    test.sh("for _ in $(seq 55); do strictplay other.yml >/dev/null; done; ls $STRICTPLAY_STATE_DIR/runs | wc -l")
        .prints("51");
    test.run("resume").succeeds();
}

/// Never make this fixture again: it stands for the journals that users have.
#[test]
fn a_version_1_journal_still_resumes() {
    let test = Test::new();
    test.sh("cp -r $REPOSITORY/tests/fixtures/journal-1/state $STRICTPLAY_STATE_DIR; cp -r $REPOSITORY/tests/fixtures/journal-1/project/. .").succeeds();
    test.run("runs --all").succeeds().says("failed   Wait for the repair");
    let run = test.sh("ls $STRICTPLAY_STATE_DIR/runs").stdout;
    test.run(&format!("show {run}")).succeeds().recap_has("test -e fixed").recap_has("restart on localhost");
    test.write("fixed", "");
    // The run was started from /tmp/strictplay-journal-1.
    let script = format!("cp -r $STRICTPLAY_STATE_DIR state; cp $(command -v strictplay) .; mount -t tmpfs none /tmp; mkdir /tmp/strictplay-journal-1
        mount --no-canonicalize --bind . /tmp/strictplay-journal-1; STRICTPLAY_STATE_DIR=/tmp/strictplay-journal-1/state ./strictplay resume {run}");
    test.write("resume", &format!("#!/bin/sh -e\n{script}"));
    test.sh("unshare --map-root-user --mount ./resume").succeeds().says("it failed").never_says("fixture-secret");
    assert_eq!(test.log(), test.read("expected").trim());
}
