"""The cases in which strictplay runs against other programs."""

import importlib.util
import json
import shutil
import sys
from pathlib import Path

from measure import Case, Contender

HOSTS = f"localhost ansible_connection=local ansible_python_interpreter={sys.executable}\n"
OK_COUNT = r"grep -o 'ok=[0-9]*' $OUTPUT | sort -u"


def play(tasks: str, hosts: str = "localhost", facts: bool = False) -> str:
    lines = "".join(f"  {line}\n" for line in tasks.splitlines())
    return f"- hosts: {hosts}\n  gather_facts: {facts}\n  tasks:\n{lines}"


def strictplay(*more: str) -> Contender:
    return Contender("strictplay", ["strictplay", "-i", "hosts", "play.yml", *more])


def runners(agents: Path, ansible_is_slow: bool = True) -> list[Contender]:
    arguments = ["-i", "hosts", "play.yml", "-f", "10"]
    ansible = {"ANSIBLE_PIPELINING": "true"}
    found = importlib.util.find_spec("ansible_mitogen")
    assert found and found.origin
    plugins = str(Path(found.origin).parent / "plugins/strategy")
    mitogen = ansible | {"ANSIBLE_STRATEGY_PLUGINS": plugins, "ANSIBLE_STRATEGY": "mitogen_linear"}
    volant = {"VOLANT_RUNTIME": "system", "VOLANT_PYTHON": sys.executable, "VOLANT_AGENT_DIR": str(agents)}
    return [
        strictplay(),
        Contender("Volant", ["volant-playbook", *arguments], volant),
        Contender("Ansible", ["ansible-playbook", *arguments], ansible, is_slow=ansible_is_slow),
        Contender("Mitogen", ["ansible-playbook", *arguments], mitogen, is_slow=True),
    ]


def volant_agents(folder: Path) -> Path:
    folder.mkdir()
    for name in ("volant-agent", "volant-agent-x86_64-unknown-linux-musl"):
        shutil.copy(str(shutil.which("volant-agent")), folder / name)
    return folder


def local_cases(agents: Path) -> list[Case]:
    def case(name: str, playbook: str, proof: str, expected: str, files: dict[str, str] | None = None) -> Case:
        contenders = runners(agents, ansible_is_slow=name != "one debug task")
        return Case(name, {"hosts": HOSTS, "play.yml": playbook} | (files or {}), contenders, proof, expected)

    commands = case(
        "200 commands", play("".join(f"- command: touch out/{n}\n" for n in range(200))), "ls out | wc -l", "200"
    )
    commands.files["names"] = "".join(f"out/{n}\n" for n in range(200))
    commands.before_each = "rm -rf out; mkdir out"
    commands.contenders.append(Contender("floor", ["xargs", "-a", "names", "-n1", "touch"]))

    template = "{% for n in range(20) %}line {{ n }} of {{ inventory_hostname }}\n{% endfor %}"
    writes = play("".join(f"- template: {{src: t.j2, dest: '{{{{ playbook_dir }}}}/out/{n}'}}\n" for n in range(200)))
    unchanged = case(
        "200 unchanged templates", writes, "grep -o 'ok=200 *changed=0' $OUTPUT | wc -l", "1", {"t.j2": template}
    )
    unchanged.setup = "mkdir out; strictplay -i hosts play.yml"
    changed = case("200 new templates", writes, "cat out/* | wc -l", "4000", {"t.j2": template})
    changed.before_each = commands.before_each

    scripts = case(
        "200 shell pipelines",
        play("".join(f"- shell: echo {n} | tr 0 x >> log\n" for n in range(200))),
        "wc -l < log",
        "200",
    )
    edits = play("".join(f"- lineinfile: {{path: log, regexp: '^k{n}=', line: 'k{n}=1'}}\n" for n in range(200)))
    lines = case("200 lineinfile edits", edits, "wc -l < log", "200")
    scripts.files["scripts"] = "".join(f"echo {n} | tr 0 x >> log\n" for n in range(200))
    scripts.contenders.append(Contender("floor", ["xargs", "-a", "scripts", "-d", "\n", "-n1", "sh", "-c"]))
    scripts.before_each = lines.before_each = ": > log"

    grow = "- set_fact: {all: \"{{ all | default({}) | combine({'key' ~ item: item}) }}\"}\n  loop: '{{ range(1000) | list }}'\n"
    says = "- debug: {msg: 'size={{ all | length }}'}"
    includes = "- include_tasks: inner.yml\n  loop: '{{ range(300) | list }}'"
    return [
        case("one debug task", play("- debug: {msg: hello}"), "grep -c hello $OUTPUT", "1"),
        case(
            "facts",
            play("- debug: {msg: 'on {{ ansible_facts.system }}'}", facts=True),
            "grep -c 'on Linux' $OUTPUT",
            "1",
        ),
        commands,
        case("200 ping tasks", play("- ping:\n" * 200), OK_COUNT, "ok=200"),
        unchanged,
        case(
            "1,000 set_fact items that grow one dict", play(grow + says), "grep -o 'size=[0-9]*' $OUTPUT", "size=1000"
        ),
        changed,
        scripts,
        lines,
        case(
            "300 includes in a loop",
            play(includes),
            OK_COUNT,
            "ok=600",
            {"inner.yml": "- set_fact: {last: '{{ item }}'}"},
        ),
    ]


def ssh_case(agents: Path, client: Path) -> Case:
    names = [f"node{n}" for n in range(10)]
    variables = f"[all:vars]\nansible_ssh_common_args='-F {client}'\nansible_python_interpreter={sys.executable}\n"
    home = "{{ playbook_dir }}/out/{{ inventory_hostname }}"
    pair = f"- command: touch {home}.N\n- template: {{src: t.j2, dest: '{home}.N.conf'}}\n"
    tasks = "".join(pair.replace(".N", f".{n}") for n in range(30))
    script = "".join(f'touch "$1.{n}"\ntouch "$1.{n}.conf"\n' for n in range(30))
    floor = f'for host in {" ".join(names)}; do ssh -F {client} $host sh -s "$PWD/out/$host" < script & done; wait'
    files = {
        "hosts": "\n".join([*names, variables]),
        "play.yml": play(tasks, "all"),
        "t.j2": "{{ inventory_hostname }}\n",
        "script": script,
    }
    contenders = [*runners(agents), Contender("floor", ["bash", "-c", floor])]
    setup = "mkdir out; strictplay -i hosts play.yml"
    return Case("10 SSH hosts x 60 tasks", files, contenders, "ls out | wc -l", "600", setup, "rm -f out/*[0-9]")


def config_maps(count: int) -> str:
    objects = (
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": f"c{n}"}, "data": {"n": str(n)}}
        for n in range(count)
    )
    return "".join(f"---\n{json.dumps(each)}\n" for each in objects)


def cluster_cases() -> list[Case]:
    applies = play(
        "- k8s: {src: objects.yml, namespace: \"{{ lookup('file', 'namespace') }}\", server_side_apply: {field_manager: kubectl}}"
    )
    files = {"hosts": HOSTS, "play.yml": applies, "objects.yml": config_maps(200)}
    fresh = "echo n$RANDOM$RANDOM > namespace; kubectl create namespace $(< namespace)"
    apply = "kubectl apply --server-side -n $(< namespace) -f objects.yml"
    contenders = [strictplay(), Contender("kubectl", ["bash", "-c", f"exec {apply}"])]
    count = "kubectl get configmaps -n $(< namespace) -o name | grep -c /c"
    read = "- k8s_info: {kind: ConfigMap, name: cN, namespace: \"{{ lookup('file', 'namespace') }}\"}\n"
    reads = play("".join(read.replace("cN", f"c{n}") for n in range(10)))
    gets = Contender(
        "kubectl", ["bash", "-c", "for n in {0..9}; do kubectl get -n $(< namespace) -o json configmap c$n; done"]
    )
    names = 'grep -cE \'"name": ?"c[0-9]"\' $OUTPUT'
    return [
        Case("200 unchanged objects", files, contenders, count, "200", f"{fresh}; {apply}"),
        Case("200 new objects", files, contenders, count, "200", before_each=fresh),
        Case(
            "10 object reads", files | {"play.yml": reads}, [strictplay("-v"), gets], names, "10", f"{fresh}; {apply}"
        ),
    ]
