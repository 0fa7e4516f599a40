"""Measures Tine beside its peers and floors, and prints a Markdown table. With no arguments, both editors follow.

For what tasks cost in tokens, see --only tasks --help.

The model answers at once, so every figure is the program's own cost. A figure is the median of its runs, after one run
to warm the caches. The exit code is 1 if a row could not be measured; a missed target only shows in the table.
"""

import argparse
import os
import socket
import sys
import tempfile
import traceback
from contextlib import closing
from pathlib import Path

import attempts
import checkpoints
import crowds
import features
import sessions
import turns
from model import Model
from report import HEADER, Row
from rig import Rig

GROUPS = {
    "start": turns.start,
    "shell": turns.shell,
    "size": turns.size,
    "warm": turns.warm,
    "write": checkpoints.write,
    "first-checkpoint": checkpoints.first,
    "rewind": checkpoints.rewind,
    "stored": sessions.stored,
    "continue": sessions.latest,
    "picker": sessions.picker,
    "search": sessions.search,
    "operations": sessions.operations,
    "resume": sessions.resume,
    "growth": features.growth,
    "changed-files": crowds.changed_files,
    "branches": crowds.branches,
    "attempts": attempts.cost,
    "worktree": attempts.worktree,
    "cold-picker": crowds.cold_picker,
    "real-tree": features.real_tree,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS), help="the groups of rows to measure")
    parser.add_argument("--runs", type=int, default=5, help="runs for each figure (default 5)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size and count; at least 0.01")
    parser.add_argument("--no-peers", action="store_true", help="measure only Tine and the floors")
    # Codex refuses to work under /tmp.
    parser.add_argument("--scratch", default="/var/tmp", help="a folder with 3 GB free (default /var/tmp)")
    options = parser.parse_args()
    if options.runs < 1 or options.scale < 0.01:
        parser.error("--runs must be at least 1, and --scale at least 0.01")
    return options


def main() -> int:
    options = parse_arguments()
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("The peers must not reach a network. Run this through scripts/bench, on Linux.")
    print(
        f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}, median of {options.runs} runs\n\n{HEADER}", flush=True
    )
    rows: list[Row] = []
    failed = []
    with closing(Model()) as model:
        for name in options.only:
            with tempfile.TemporaryDirectory(dir=options.scratch, ignore_cleanup_errors=True) as scratch:
                rig = Rig(Path(scratch).resolve(), model, options.runs, options.scale, not options.no_peers)
                try:
                    for row in GROUPS[name](rig):
                        print(row, flush=True)
                        rows.append(row)
                except Exception:  # noqa: BLE001 - one broken group must not cost the rest of a long run
                    traceback.print_exc()
                    failed.append(name)
    verdicts = [row.met() for row in rows]
    print(f"\n{verdicts.count(True)} met, {verdicts.count(False)} missed")
    if failed:
        print(f"Could not measure: {', '.join(failed)}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
