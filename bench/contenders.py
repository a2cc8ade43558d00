"""The programs that are timed, and what the cases share."""

import importlib.util
import shutil
import sys
from pathlib import Path

from measure import Contender

HOSTS = f"localhost ansible_connection=local ansible_python_interpreter={sys.executable}\n"
OK_COUNT = r"grep -o 'ok=[0-9]*' $OUTPUT | sort -u"


def play(tasks: str, hosts: str = "localhost", facts: bool = False) -> str:
    lines = "".join(f"  {line}\n" for line in tasks.splitlines())
    return f"- hosts: {hosts}\n  gather_facts: {facts}\n  tasks:\n{lines}"


def repeated(task: str, count: int) -> str:
    """`count` tasks, each with its number in place of `@`."""
    return "".join(f"- {task.replace('@', str(n))}\n" for n in range(count))


def local_hosts(count: int) -> str:
    return f"[nodes]\nnode[1:{count}] port=80\n[nodes:vars]\nansible_connection=local\n"


def roles(count: int) -> dict[str, str]:
    """Roles of ten tasks that depend on each other, and on one with 500 defaults that refer to each other."""
    defaults = "d0: /opt\n" + "".join(f"d{n}: '{{{{ d{n // 2} }}}}/{n}'\n" for n in range(1, 500))
    files = {"hosts": HOSTS, "roles/base/defaults/main.yml": defaults}
    for n in range(count):
        files[f"roles/r{n}/meta/main.yml"] = f"dependencies: [{f'r{n // 2}' if n else 'base'}]"
        files[f"roles/r{n}/tasks/main.yml"] = repeated("{debug: {msg: '{{ d49@ }}'}, when: d@ is defined}", 10)
    return files | {"play.yml": play("- debug:") + f"  roles: {[f'r{n}' for n in range(count)]}\n"}


def strictplay(*more: str) -> Contender:
    return Contender("strictplay", ["strictplay", "-i", "hosts", "play.yml", *more])


def runners(agents: Path, ansible_is_slow: bool = True) -> list[Contender]:
    forks = ["-f", "10"]
    arguments = ["-i", "hosts", "play.yml", *forks]
    ansible = {"ANSIBLE_PIPELINING": "true"}
    found = importlib.util.find_spec("ansible_mitogen")
    assert found and found.origin
    plugins = str(Path(found.origin).parent / "plugins/strategy")
    mitogen = ansible | {"ANSIBLE_STRATEGY_PLUGINS": plugins, "ANSIBLE_STRATEGY": "mitogen_linear"}
    volant = {"VOLANT_RUNTIME": "system", "VOLANT_PYTHON": sys.executable, "VOLANT_AGENT_DIR": str(agents)}
    return [
        strictplay(*forks),
        Contender("Volant", ["volant-playbook", *arguments], volant),
        Contender("Ansible", ["ansible-playbook", *arguments], ansible, is_slow=ansible_is_slow),
        Contender("Mitogen", ["ansible-playbook", *arguments], mitogen, is_slow=True),
    ]


def volant_agents(folder: Path) -> Path:
    folder.mkdir()
    for name in ("volant-agent", "volant-agent-x86_64-unknown-linux-musl"):
        shutil.copy(str(shutil.which("volant-agent")), folder / name)
    return folder
