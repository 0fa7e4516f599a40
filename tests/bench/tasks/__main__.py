"""Replays the same tasks in Tine and its peers, and prints what each cost. docs/cost.md has the method."""

import argparse
import json
import socket
import sys
from dataclasses import asdict
from pathlib import Path
from statistics import geometric_mean

from tasks.catalog import TASKS
from tasks.contenders import CONTENDERS
from tasks.late import LATE_TASKS
from tasks.runner import Result, run_task
from tasks.seat import Seat
from tasks.served import SERVED_TASKS

EXPECTED = Path(__file__).with_name("expected.json")
ALLOWED_RISE = 1.05
PEERS = [name for name in CONTENDERS if name != "tine"]
HEADER = (
    "| Calls | Task | Agent | Requests | For missing facts | Input | Output | Cost | Seconds | Approvals |\n"
    "|---|---|---|---|---|---|---|---|---|---|"
)
Results = dict[str, Result]  # By "calls/task/agent".


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench --only tasks", description=__doc__)
    parser.add_argument("--only", choices=["tasks"], help=argparse.SUPPRESS)
    parser.add_argument("--tasks", nargs="+", metavar="NAME", help=", ".join(task.name for task in TASKS))
    parser.add_argument("--late", action="store_true", help="run the tasks that are held back from tuning instead")
    parser.add_argument("--served", action="store_true", help="compare Tine with and without a language server instead")
    parser.add_argument("--calls", nargs="+", choices=["same", "best"], default=["same", "best"])
    parser.add_argument("--agents", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    parser.add_argument("--no-peers", action="store_true", help="run only Tine")
    parser.add_argument("--peer-results", type=Path, metavar="FILE", help="reuse the peers' results, and add new ones")
    parser.add_argument("--check", action="store_true", help="fail if a task costs Tine 5%% more than expected.json")
    parser.add_argument("--update", action="store_true", help="write Tine's costs to expected.json")
    parser.add_argument("--dump", type=Path, metavar="FOLDER", help="keep each request, with the tokens of its parts")
    parser.add_argument("--play", type=Path, metavar="FOLDER", help="take the model's seat, for one task and agent")
    options = parser.parse_args()
    known = {task.name: task for task in (LATE_TASKS if options.late else TASKS)}
    if not set(options.tasks or []) <= set(known):
        parser.error(f"--tasks takes these names: {', '.join(known)}")
    options.tasks = [known[name] for name in options.tasks or known]
    if options.no_peers:
        options.agents = ["tine"]
    if options.play:
        if len(options.tasks) != 1 or len(options.agents) != 1 or options.update or options.check:
            parser.error("--play needs one task (--tasks) and one agent (--agents), and neither --check nor --update")
        options.calls = ["model-played"]
        options.peer_results = None
    return options


def load(path: Path | None) -> Results:
    if path is None or not path.exists():
        return {}
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    return {key: Result(**fields) for key, fields in rows}


def print_row(key: str, result: Result) -> None:
    figures = ["never asks" if value is None else f"{value:,}" for value in asdict(result).values()]
    print(f"| {' | '.join([*key.split('/'), *figures])} |", flush=True)


def print_ratios(results: Results, calls: str, names: list[str]) -> None:
    """Tine against the peer that does best on each task."""
    for measure in ("cost", "seconds"):
        ratios = {}
        for name in names:
            figures = {
                agent: getattr(results[f"{calls}/{name}/{agent}"], measure)
                for agent in CONTENDERS
                if f"{calls}/{name}/{agent}" in results
            }
            if "tine" in figures and len(figures) > 1:
                ratios[name] = figures.pop("tine") / min(figures.values())
        if ratios:
            each = ", ".join(f"{name} {ratio:.2f}" for name, ratio in ratios.items())
            print(f"\n{calls} calls, {measure}: {geometric_mean(ratios.values()):.2f}x of the best peer ({each})")


def compare_served(all_calls: list[str], dump: Path | None) -> None:
    print(HEADER)
    saved = []
    for calls in all_calls:
        for pair in SERVED_TASKS:
            requests = []
            for agent, task in zip(("tine", "tine+pyright"), pair, strict=True):
                key = f"{calls}/{task.name}/{agent}"
                result = run_task(CONTENDERS["tine"], task, calls == "best", dump / key if dump else None)
                print_row(key, result)
                requests.append(result.requests)
            saved.append(f"{calls} calls, {pair[0].name}: {requests[0] - requests[1]} of {requests[0]} requests saved")
    print("", *saved, sep="\n")


def compare_with_expected(results: Results, update: bool) -> list[str]:
    expected: dict[str, int] = json.loads(EXPECTED.read_text())
    costs = {key.removesuffix("/tine"): result.cost for key, result in results.items() if key.endswith("/tine")}
    if update:
        EXPECTED.write_text(json.dumps(expected | costs, indent=2, sort_keys=True) + "\n")
        return []
    return [
        f"{key} costs {cost:,}, and {expected.get(key, 0):,} is expected. If that is meant, run with --update."
        for key, cost in costs.items()
        if cost > expected.get(key, 0) * ALLOWED_RISE
    ]


def main() -> int:
    options = parse_arguments()
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("The agents must not reach a network. Run this through scripts/bench, on Linux.")
    if options.served:
        compare_served(options.calls, options.dump)
        return 0
    results = load(options.peer_results)
    seat = Seat(options.play) if options.play else None
    failures = []
    print(HEADER)
    for calls in options.calls:
        for task in options.tasks:
            for agent, kind in CONTENDERS.items():
                key = f"{calls}/{task.name}/{agent}"
                if key not in results and agent in options.agents:
                    dump = options.dump / key if options.dump else None
                    try:
                        results[key] = run_task(kind, task, calls == "best", dump, seat)
                    except Exception as error:  # noqa: BLE001 - one broken run must not cost the others
                        failures.append(f"{key} does not count: {error}")
                        continue
                    if options.peer_results and agent in PEERS:
                        with options.peer_results.open("a") as saved:
                            saved.write(json.dumps([key, asdict(results[key])]) + "\n")
                if key in results:
                    print_row(key, results[key])
    for calls in options.calls:
        print_ratios(results, calls, [task.name for task in options.tasks])
    if options.check or options.update:
        failures += compare_with_expected(results, options.update)
    for failure in failures:
        print(failure, file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
