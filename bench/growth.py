"""The cases in which strictplay runs alone, on an input and on one ten times its size."""

import json
from collections.abc import Callable

from cluster_cases import NAMESPACE, NEW_NAMESPACE, OBJECT_COUNT, config_maps
from contenders import HOSTS, OK_COUNT, local_hosts, play, repeated, roles, strictplay
from measure import Case, Contender

SIZE = "grep -o 'size=[0-9]*' $OUTPUT | sort -u"
Maker = Callable[[int], Case]


def local(
    tasks: str, proof: str, expected: str, files: dict[str, str] | None = None, setup: str = "", before_each: str = ""
) -> Case:
    return Case(
        "",
        {"hosts": HOSTS, "play.yml": play(tasks)} | (files or {}),
        [strictplay()],
        proof,
        expected,
        setup,
        before_each,
    )


def facts(count: int) -> str:
    return repeated("set_fact: {v@: '{{ @ + 1 }}'}", count)


def on_hosts(tasks: str, count: int, proof: str, expected: str) -> Case:
    return local("", proof, expected, {"hosts": local_hosts(count), "play.yml": play(tasks, "all")})


def hostvars(count: int) -> Case:
    once = (
        "- {debug: {msg: \"size={{ groups.all | map('extract', hostvars, 'port') | list | length }}\"}, run_once: true}"
    )
    return on_hosts("- set_fact: {first: '{{ hostvars[groups.all[0]].port }}'}\n" + once, count, SIZE, f"size={count}")


def variables(count: int) -> Case:
    text = "".join(f"v{n}: '{{{{ base }}}}-{n}'\n" for n in range(count)) + "base: b\n"
    template = "".join(f"{{{{ v{n} }}}}\n" for n in range(count))
    return local(
        "- template: {src: t.j2, dest: ./out}",
        "wc -l < out",
        str(count),
        {"group_vars/all.yml": text, "t.j2": template},
        before_each="rm -f out",
    )


def handlers(count: int) -> Case:
    tasks = repeated("{debug: , changed_when: true, notify: h@}", count)
    defined = "".join(f"  - {{name: h{n}, debug: }}\n" for n in range(count))
    return local("", OK_COUNT, f"ok={2 * count}", {"play.yml": f"{play(tasks)}  handlers:\n{defined}"})


def undefined(count: int) -> Case:
    text = "".join(f"setting_{n}: {n}\n" for n in range(count)) + "optional: '{{ setting_x }}/path'"
    tasks = "- {debug: , when: optional is not defined}\n" * count
    return local(tasks, OK_COUNT, f"ok={count}", {"group_vars/all.yml": text})


def large_edit(count: int) -> Case:
    tasks = "- lineinfile: {path: ./out, regexp: '^k7=', line: k7=new}\n"
    tasks += "- replace: {path: ./out, regexp: old$, replace: new}"
    files = {"given": "".join(f"k{n}=old\n" for n in range(count))}
    return local(tasks, "grep -q changed=2 $OUTPUT; grep -c new out", str(count), files, before_each="cp given out")


def query(count: int) -> Case:
    items = json.dumps(
        {"items": [{"metadata": {"name": f"pod{n}"}, "status": {"phase": "Running"}} for n in range(count)]}
    )
    tasks = "- {command: cat pods, register: pods}\n"
    tasks += "- debug: {msg: \"size={{ pods.stdout | from_json | json_query('items[?status.phase==`Running`].metadata.name') | length }}\"}"
    return local(tasks, SIZE, f"size={count}", {"pods": items})


def vault(count: int) -> Case:
    secrets = "".join(f"s{n}: secret-number-{n}\n" for n in range(count))
    files = {"group_vars/all.yml": secrets, "pass": "sesame", "ansible.cfg": "[defaults]\nvault_password_file = pass\n"}
    tasks = f"- {{debug: {{msg: \"{{{{ lookup('vars', 's' ~ item) }}}}\"}}, loop: '{{{{ range({count}) }}}}'}}"
    return local(
        tasks, r"grep -c '\"msg\": \"\*\*' $OUTPUT", str(count), files, "ansible-vault encrypt group_vars/all.yml"
    )


def tree(task: str) -> Maker:
    def make(count: int) -> Case:
        files = {f"tree/{n % 50}/{n}": f"file {n}\n" * 100 for n in range(count)}
        return local(
            task, "find out -type f | wc -l", str(count), files, "tar czf tree.tgz tree", "rm -rf out; mkdir out"
        )

    return make


def python_modules(count: int) -> Case:
    module = "#!/usr/bin/python\nfrom ansible.module_utils.basic import AnsibleModule\nAnsibleModule({}).exit_json(changed=False)\n"
    return local("- own:\n" * count, OK_COUNT, f"ok={count}", {"library/own.py": module})


def resume(count: int) -> Case:
    tasks = repeated("command: touch ran.@", count) + "- command: test -e fixed"
    setup = "! strictplay -i hosts play.yml; touch fixed; mv state failed; rm ran.*"
    case = local(tasks, f"test -z \"$(find . -name 'ran.*')\"; {OK_COUNT}", f"ok={count + 1}", setup=setup)
    case.before_each, case.contenders = (
        "rm -rf state; cp -a failed state",
        [Contender("strictplay", ["strictplay", "resume"])],
    )
    return case


def report(flag: str) -> Maker:
    def make(count: int) -> Case:
        tasks = repeated("{command: 'false @', name: step-@, ignore_errors: true}", count)
        proof = "grep -o 'step-[0-9]*' report | sort -u | wc -l"
        case = local(tasks, proof, str(count), setup="strictplay -i hosts play.yml", before_each="rm -f report")
        case.contenders = [Contender("strictplay", ["strictplay", "show", flag, "report"])]
        return case

    return make


def check(count: int) -> Case:
    files = {f"roles/r{n}/tasks/main.yml": facts(20) + "- {command: a, ignore_errors: true}" for n in range(count)}
    return Case(
        "",
        files,
        [Contender("strictplay", ["strictplay", "check", "."])],
        "tail -n 1 $OUTPUT",
        f"0 errors, {count} warnings",
    )


def objects(task: str, path: str) -> Maker:
    def make(count: int) -> Case:
        files = {path: config_maps(count), "chart/Chart.yaml": "{apiVersion: v2, name: chart, version: 1.0.0}"}
        return local(task, OBJECT_COUNT, str(count), files, before_each=NEW_NAMESPACE)

    return make


LOOP = "loop: '{{{{ range({}) }}}}'"

# Each with its smaller size.
CASES: list[tuple[str, int, Maker]] = [
    ("tasks", 2_000, lambda n: local(facts(n), OK_COUNT, f"ok={n}")),
    ("hosts x 100 tasks", 200, lambda n: on_hosts(facts(50) + "- ping:\n" * 50, n, "grep -c ok=100 $OUTPUT", str(n))),
    ("hosts read through hostvars", 1_000, hostvars),
    ("variables", 5_000, variables),
    ("variables, and tasks that test an undefined one", 1_000, undefined),
    ("roles with dependencies", 30, lambda n: local("", OK_COUNT, f"ok={10 * n + 1}", roles(n))),
    ("notified handlers", 500, handlers),
    ("lines in an edited file", 50_000, large_edit),
    (
        "loop items",
        5_000,
        lambda n: local(f"- {{debug: , register: r, {LOOP.format(n)}}}", "grep -c item= $OUTPUT", str(n)),
    ),
    (
        "includes in a loop",
        1_000,
        lambda n: local(f"- {{include_tasks: a.yml, {LOOP.format(n)}}}", OK_COUNT, f"ok={2 * n}", {"a.yml": "- ping:"}),
    ),
    (
        "lines of output",
        200_000,
        lambda n: local(
            f"- {{command: seq {n}, register: r}}\n- debug: msg=size={{{{ r.stdout_lines[-1] }}}}", SIZE, f"size={n}"
        ),
    ),
    ("items through from_json and json_query", 10_000, query),
    ("vault secrets, each printed", 500, vault),
    ("files in a copied tree", 500, tree("- copy: {src: tree, dest: ./out/}")),
    ("files unarchived", 500, tree("- unarchive: {src: tree.tgz, dest: ./out}")),
    ("Python module tasks", 20, python_modules),
    ("finished commands resumed", 1_000, resume),
    ("results in a JSON report", 1_000, report("--json")),
    ("results in a JUnit report", 1_000, report("--junit")),
    ("results in an HTML report", 1_000, report("--html")),
    ("roles checked", 100, check),
    ("objects applied", 100, objects(f"- k8s: {{src: objects.yml, {NAMESPACE}}}", "objects.yml")),
    (
        "objects in a Helm chart",
        20,
        objects(f"- helm: {{name: a, chart_ref: ./chart, {NAMESPACE}}}", "chart/templates/objects.yml"),
    ),
]
