"""Against peers, over SSH."""

import sys
from pathlib import Path

from contenders import OK_COUNT, play, repeated, runners
from measure import Case, Contender

OUT = "{{ playbook_dir }}/out/{{ inventory_hostname }}"
COMMAND = f"command: touch {OUT}.@"
TEMPLATE = f"template: {{src: t.j2, dest: '{OUT}.@.conf', mode: '0644'}}"


def files(client: Path, hosts: int, tasks: str) -> dict[str, str]:
    variables = f"[all:vars]\nansible_ssh_common_args='-F {client}'\nansible_python_interpreter={sys.executable}\n"
    return {
        "hosts": "".join(f"node{n}\n" for n in range(hosts)) + variables,
        "play.yml": play(tasks, "all"),
        "t.j2": "{% for n in range(10) %}line {{ n }} of {{ inventory_hostname }}\n{% endfor %}",
    }


def cases(agents: Path, client: Path, url: str) -> list[Case]:
    def on_ten(name: str, commands: int, templates: int, logs_in: bool) -> Case:
        """Every runner keeps its logins for a while, and so does the floor. With `logs_in`, the server ends them."""
        tasks = repeated(f"{COMMAND}\n- {TEMPLATE}", templates) + repeated(f"{COMMAND}0@", commands - templates)
        ssh = f"ssh -F {client} -o ControlMaster=auto -o ControlPersist=60 -S {client.parent}/node$n"
        floor = f'for n in {{0..9}}; do {ssh} node$n sh -s "$PWD/out/node$n" < script & done; wait'
        log_out = f"; pkill -P $(< {client.parent}/pid) || true; sleep 0.5"
        return Case(
            f"SSH, 10 hosts x {name}, {'with' if logs_in else 'after'} the logins",
            files(client, 10, tasks) | {"script": "".join(f'touch "$1.{n}"\n' for n in range(commands))},
            [*runners(agents), Contender("floor", ["bash", "-c", floor], proof="ls out | wc -l")],
            f"test $(grep -c 'ok=60 *changed={commands} ' $OUTPUT) = 10; ls out | wc -l",
            "600",
            "mkdir out; strictplay -i hosts play.yml",
            "rm -f out/*[0-9]" + (log_out if logs_in else ""),
        )

    def on_one(name: str, tasks: str, proof: str, expected: str, more: dict[str, str] | None = None) -> Case:
        given = files(client, 1, tasks) | (more or {})
        return Case(name, given, runners(agents), proof, expected, before_each="rm -rf out; mkdir out; : > out/log")

    edit = "lineinfile: {path: '{{ playbook_dir }}/out/log', regexp: '^k@=', line: 'k@=1'}"
    folder = f"file: {{path: '{OUT}.@', state: directory, mode: '0750'}}"
    tree = {f"tree/{n % 10}/{n}": f"file {n}\n" * 100 for n in range(200)}
    return [
        *(on_ten("30 commands and 30 unchanged templates", 30, 30, logs_in) for logs_in in (True, False)),
        *(on_ten("60 commands", 60, 0, logs_in) for logs_in in (True, False)),
        on_one("SSH, 200 new templates", repeated(TEMPLATE, 200), "cat out/* | wc -l", "2000"),
        on_one("SSH, 200 lineinfile edits", repeated(edit, 200), "wc -l < out/log", "200"),
        on_one("SSH, 200 new folders", repeated(folder, 200), "ls -d out/*/ | wc -l", "200"),
        on_one(
            "SSH, a tree of 200 files", f"- copy: {{src: tree, dest: '{OUT}/'}}", "ls out/*/*/*/* | wc -l", "200", tree
        ),
        on_one("SSH, 50 uri requests", repeated(f"uri: {{url: '{url}'}}", 50), OK_COUNT, "ok=50"),
    ]
