"""Prints the benchmark's tables, in Markdown. Start it with bench/run."""

import argparse
import os
import tempfile
from pathlib import Path

import budgets
import cluster_cases
import growth
import local_cases
import services
import ssh_cases
from contenders import volant_agents
from measure import Case, measure

COLUMNS = ["strictplay", "Volant", "kubectl", "Ansible", "Mitogen", "floor"]


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def against_peers(cases: list[Case], rounds: int, with_slow: bool) -> None:
    heading("Work", *COLUMNS, "Fastest peer / ours", "Ours / floor")
    for case in cases:
        results = measure(case, rounds, with_slow)
        own = results["strictplay"].millis
        peer = min(result.millis for name, result in results.items() if name not in ("strictplay", "floor"))
        floor = f"{own / results['floor'].millis:.2f}" if "floor" in results else ""
        row(case.name, *(str(results.get(name, "")) for name in COLUMNS), f"{peer / own:.1f}", floor)


def ten_times(wanted: str, rounds: int) -> None:
    heading("Input", "Size", "At that size", "At ten times", "Time grows by", "Memory grows by")
    for name, size, make in growth.CASES:
        if wanted in name:
            small, large = (measure(make(count), rounds, False)["strictplay"] for count in (size, 10 * size))
            ratios = (large.millis / small.millis, large.peak_mb / small.peak_mb)
            row(name, f"{size:,}", str(small), str(large), *(f"{ratio:.1f}" for ratio in ratios))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", choices=["peers", "growth", "budgets"], help="only this table")
    parser.add_argument("-k", default="", help="only the cases whose name holds this")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--slow", action="store_true", help="also run Ansible and Mitogen on every case, once")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        os.environ["STRICTPLAY_STATE_DIR"] = str(root / "state")
        with services.control_plane(root / "cluster"), services.sshd(root / "ssh") as client, services.web() as url:
            if args.table in (None, "peers"):
                agents = volant_agents(root / "agents")
                cases = [*local_cases.cases(agents), *ssh_cases.cases(agents, client, url), *cluster_cases.cases()]
                against_peers([case for case in cases if args.k in case.name], args.rounds, args.slow)
            if args.table in (None, "growth"):
                ten_times(args.k, args.rounds)
            if args.table in (None, "budgets"):
                heading("Work", "Figure")
                for work, figure in budgets.CASES:
                    if args.k in work:
                        row(work, figure(client, args.rounds))


if __name__ == "__main__":
    main()
