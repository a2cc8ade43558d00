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
