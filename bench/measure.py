"""Times whole processes, in turn, and checks that each did the same work."""

import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Contender:
    name: str
    argv: list[str]
    env: dict[str, str] = field(default_factory=dict)
    # A shell line whose output shows what was done. It replaces the case's own.
    proof: str | None = None
    # Minutes a round, so it runs once, and only on request.
    is_slow: bool = False


@dataclass
class Case:
    name: str
    files: dict[str, str]
    contenders: list[Contender]
    # A shell line that prints `expected` after each round. `$OUTPUT` names what the round printed.
    proof: str
    expected: str
    setup: str = ""
    before_each: str = ""


@dataclass
class Result:
    seconds: list[float] = field(default_factory=list)
    peak_mb: float = 0

    @property
    def millis(self) -> float:
        return 1000 * statistics.median(self.seconds)

    def __str__(self) -> str:
        return f"{self.millis:,.{1 if self.millis < 100 else 0}f} ms, {self.peak_mb:.0f} MB"


def shell(script: str, folder: Path, env: dict[str, str]) -> str:
    done = subprocess.run(
        ["bash", "-ec", script],
        check=False,
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(f"`{script}` failed: {done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout.strip()


def one_round(
    case: Case, contender: Contender, folder: Path, env: dict[str, str], result: Result, weighs: bool
) -> None:
    shell(case.before_each, folder, env)
    # GNU time adds a process, so memory has a round of its own. That round also warms the caches.
    argv = ["time", "--format=%M", f"--output={folder}/peak", *contender.argv] if weighs else contender.argv
    with open(env["OUTPUT"], "w") as output:
        start = time.perf_counter()
        done = subprocess.run(
            argv,
            check=False,
            cwd=folder,
            env=env | contender.env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        seconds = time.perf_counter() - start
    if done.returncode:
        raise RuntimeError(f"{contender.name} exited {done.returncode}: {Path(env['OUTPUT']).read_text()[-2000:]}")
    found = shell(contender.proof or case.proof, folder, env)
    if found != case.expected:
        raise RuntimeError(f"{contender.name} did other work: expected {case.expected!r}, found {found!r}")
    if weighs:
        result.peak_mb = int((folder / "peak").read_text()) / 1024
    if contender.is_slow or not weighs:
        result.seconds.append(seconds)


def measure(case: Case, rounds: int, with_slow: bool) -> dict[str, Result]:
    contenders = [contender for contender in case.contenders if with_slow or not contender.is_slow]
    results = {contender.name: Result() for contender in contenders}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        env = dict(os.environ, STRICTPLAY_STATE_DIR=f"{folder}/state", OUTPUT=f"{folder}/output")
        for path, text in case.files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        shell(case.setup, folder, env)
        for number in range(rounds + 1):
            for contender in contenders:
                if number == 0 or not contender.is_slow:
                    one_round(case, contender, folder, env, results[contender.name], weighs=number == 0)
    return results
