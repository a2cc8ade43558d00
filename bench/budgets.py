"""The promises that are figures of their own, rather than ratios."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import services
from contenders import HOSTS, OK_COUNT, play, repeated, strictplay
from measure import Case, Result, measure, shell
from ssh_cases import COMMAND, OUT, TEMPLATE, files

ROUND_TRIP_MILLIS = 20


def alone(given: dict[str, str], proof: str, expected: str, setup: str, rounds: int) -> Result:
    return measure(Case("", given, [strictplay()], proof, expected, setup), rounds, False)["strictplay"]


def round_trips(task: str) -> Callable[[Path, int], str]:
    """The difference between two runs leaves out the login."""

    def figure(client: Path, rounds: int) -> str:
        with services.delayed(client, ROUND_TRIP_MILLIS / 2000) as far:
            setup = "mkdir out; strictplay -i hosts play.yml"
            few, many = (alone(files(far, 1, repeated(task, n)), OK_COUNT, f"ok={n}", setup, rounds) for n in (5, 30))
        return f"{(many.millis - few.millis) / 25:.1f} ms"

    return figure


def many_hosts(client: Path, _rounds: int) -> str:
    return str(alone(files(client, 200, repeated(COMMAND, 5)), "ls out | wc -l", "1000", "mkdir out", 1))


def large_file(client: Path, _rounds: int) -> str:
    given = files(client, 1, f"- file: {{path: '{OUT}', state: absent}}\n- copy: {{src: large, dest: '{OUT}'}}")
    return str(
        alone(given, "cmp large out/node0 && echo same", "same", "mkdir out; head -c 1G /dev/urandom > large", 1)
    )


def end_of_wait(_client: Path, rounds: int) -> str:
    """From the server's answer to a change, to the end of the run that waited for it."""
    wait = "- k8s_wait: {kind: ConfigMap, name: flag, namespace: default, ready_when: object.data is defined}"
    delays = []
    with tempfile.TemporaryDirectory() as name:
        folder, env = Path(name), dict(os.environ)
        (folder / "hosts").write_text(HOSTS)
        (folder / "play.yml").write_text(play(wait))
        for _ in range(rounds):
            shell("kubectl delete --ignore-not-found configmap flag; kubectl create configmap flag", folder, env)
            with subprocess.Popen(strictplay().argv, cwd=folder, stdout=subprocess.DEVNULL) as run:
                time.sleep(0.5)
                patch = ["kubectl", "patch", "configmap", "flag", "-p", '{"data": {"a": "b"}}']
                with subprocess.Popen(patch, stdout=subprocess.PIPE) as change:
                    assert change.stdout and run.poll() is None and change.stdout.readline()
                    start = time.perf_counter()
                    assert run.wait() == 0
                    delays.append(time.perf_counter() - start)
    return f"{1000 * statistics.median(delays):.1f} ms"


CASES: list[tuple[str, Callable[[Path, int], str]]] = [
    (f"A command, with {ROUND_TRIP_MILLIS} ms added to each round trip", round_trips(COMMAND)),
    ("An unchanged template, likewise", round_trips(TEMPLATE)),
    ("200 SSH hosts x 5 commands", many_hosts),
    ("A 1 GB file over SSH", large_file),
    ("From an object's change to the end of the run that waits for it", end_of_wait),
]
