"""Against peers, on this machine."""

from pathlib import Path

from contenders import HOSTS, OK_COUNT, local_hosts, play, repeated, roles, runners
from measure import Case, Contender


def cases(agents: Path) -> list[Case]:
    def case(name: str, playbook: str, proof: str, expected: str, files: dict[str, str] | None = None) -> Case:
        contenders = runners(agents, ansible_is_slow=name != "one debug task")
        return Case(name, {"hosts": HOSTS, "play.yml": playbook} | (files or {}), contenders, proof, expected)

    commands = case("200 commands", play(repeated("command: touch out/@", 200)), "ls out | wc -l", "200")
    commands.files["names"] = "".join(f"out/{n}\n" for n in range(200))
    commands.before_each = "rm -rf out; mkdir out"
    commands.contenders.append(Contender("floor", ["xargs", "-a", "names", "-n1", "touch"]))

    template = "{% for n in range(20) %}line {{ n }} of {{ inventory_hostname }}\n{% endfor %}"
    writes = play(repeated("template: {src: t.j2, dest: '{{ playbook_dir }}/out/@'}", 200))
    unchanged = case(
        "200 unchanged templates", writes, "grep -o 'ok=200 *changed=0' $OUTPUT | wc -l", "1", {"t.j2": template}
    )
    unchanged.setup = "mkdir out; strictplay -i hosts play.yml"
    changed = case("200 new templates", writes, "cat out/* | wc -l", "4000", {"t.j2": template})
    changed.before_each = commands.before_each

    scripts = case(
        "200 shell pipelines",
        play(repeated("shell: echo @ | tr 0 x >> log", 200)),
        "wc -l < log",
        "200",
    )
    edits = play(repeated("lineinfile: {path: '{{ playbook_dir }}/log', regexp: '^k@=', line: 'k@=1'}", 200))
    lines = case("200 lineinfile edits", edits, "wc -l < log", "200")
    scripts.files["scripts"] = "".join(f"echo {n} | tr 0 x >> log\n" for n in range(200))
    scripts.contenders.append(Contender("floor", ["xargs", "-a", "scripts", "-d", "\n", "-n1", "sh", "-c"]))
    scripts.before_each = lines.before_each = ": > log"

    grow = "- set_fact: {all: \"{{ all | default({}) | combine({'key' ~ item: item}) }}\"}\n  loop: '{{ range(1000) | list }}'\n"
    says = "- debug: {msg: 'size={{ all | length }}'}"
    includes = "- include_tasks: inner.yml\n  loop: '{{ range(300) | list }}'"
    names = ("system", "memtotal_mb", "interfaces | length", "mounts | length", "distribution", "pkg_mgr", "fqdn")
    facts = " ".join(f"{{{{ ansible_facts.{name} }}}}" for name in names)
    bare_stat = "stat: {path: /etc/passwd, get_mime: false, get_attributes: false}"
    skips = play("- {command: /bin/false, when: wanted | default(false) | bool}\n" * 300, "all")
    return [
        case("one debug task", play("- debug: {msg: hello}"), "grep -c hello $OUTPUT", "1"),
        *(
            case(name, play(f"- debug: {{msg: 'on {text}'}}", facts=True), "grep -c 'on Linux' $OUTPUT", "1")
            for name, text in [("facts, one read", "{{ ansible_facts.system }}"), ("facts, seven read", facts)]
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
        case("200 stat tasks", play(repeated("stat: {path: /etc/passwd}", 200)), OK_COUNT, "ok=200"),
        case("200 stat tasks without MIME type and attributes", play(repeated(bare_stat, 200)), OK_COUNT, "ok=200"),
        case(
            "300 includes in a loop",
            play(includes),
            OK_COUNT,
            "ok=600",
            {"inner.yml": "- set_fact: {last: '{{ item }}'}"},
        ),
        case("30 roles that share 500 defaults", "", "grep -c /opt/1/ $OUTPUT", "300", roles(30)),
        case("20 hosts x 300 skipped tasks", skips, "grep -c skipped=300 $OUTPUT", "20", {"hosts": local_hosts(20)}),
    ]
