"""Runs one task in one agent."""

import random
import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from agents import tool, write

from tasks.actions import Task
from tasks.catalog import FIRST_COMMIT
from tasks.contenders import Contender
from tasks.provider import Provider
from tasks.replay import Replay
from tasks.seat import Seat

TURN_SECONDS = 900


@dataclass(frozen=True)
class Result:
    requests: int
    extra_requests: int  # Those that fetched a missing fact or repeated a refused edit.
    input_tokens: int
    output_tokens: int
    cost: int
    seconds: int
    approvals: int | None


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Its name is always the same number of tokens. Codex refuses to work under /tmp."""
    root = Path(f"/var/tmp/task-{random.randrange(10**8, 10**9)}")
    root.mkdir(mode=0o700)
    try:
        for name in ("home", "tmp"):
            (root / name).mkdir()
        yield root
    finally:
        shutil.rmtree(root, ignore_errors=True)


def execute(agent: Contender, command: list[str], timeout: int | None = TURN_SECONDS) -> None:
    done = subprocess.run(
        command,
        cwd=agent.project,
        env=agent.env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=timeout,
        check=False,
    )
    if done.returncode != 0:
        raise RuntimeError(f"{command[-1]!r} exited with {done.returncode}: {done.stdout[-500:]} {done.stderr[-500:]}")


def prepare(agent: Contender, task: Task) -> None:
    root = agent.project.parent
    subprocess.run(["tar", "xf", tool(f"sources/{task.source}.tar.gz"), "--no-same-owner"], cwd=root, check=True)
    (root / task.source).rename(agent.project)
    for fault in task.faults:
        fault.apply(agent.project)
    for path, text in task.files:
        write(agent.project / path, text)
    execute(agent, ["sh", "-c", f"git init -q -b main && git add . && git commit -q -m '{FIRST_COMMIT}'"])


def run_task(kind: type[Contender], task: Task, best: bool, dump: Path | None, seat: Seat | None = None) -> Result:
    """Each prompt is a process of its own, which continues the session."""
    if dump:
        dump.mkdir(parents=True, exist_ok=True)
        for old in dump.glob("[0-9][0-9][0-9]-*"):
            old.unlink()
    with scratch_folder() as root, Provider(task.window, dump) as provider:
        agent = kind(root, provider.url, task)
        prepare(agent, task)
        replay = Replay(agent, best)
        provider.player = seat or replay
        threading.Thread(target=provider.serve_forever, args=(0.05,), daemon=True).start()
        try:
            for number, turn in enumerate(task.turns):
                provider.clock += turn.pause_seconds
                for change in turn.outside:
                    change.apply(agent.project)
                replay.begin(turn)
                command = agent.command(turn.prompt, number > 0, provider.clock)
                try:
                    execute(agent, command, None if seat else TURN_SECONDS)
                finally:
                    if provider.failure:
                        raise provider.failure
                if not seat and not replay.finished:
                    raise RuntimeError(f"the agent stopped before the end of {turn.prompt!r}")
        finally:
            provider.shutdown()
        execute(agent, ["sh", "-c", task.check])
        return Result(
            requests=len(provider.usages),
            extra_requests=replay.extra_requests,
            input_tokens=sum(usage.input for usage in provider.usages),
            output_tokens=sum(usage.output for usage in provider.usages),
            cost=round(sum(usage.cost for usage in provider.usages)),
            seconds=round(provider.waited),
            approvals=agent.approvals(),
        )
