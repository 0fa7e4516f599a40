"""Rows about checkpoints in large projects."""

import json
import random
import shutil
import time
from collections.abc import Iterator
from statistics import median

from agent import Agent, Run, step_ms
from agents import Opencode, Tine
from report import Row
from rig import Rig, expect, middle

GIT_STATUS = ["git", "status", "--porcelain"]


def fill(agent: Agent, files: int, size: int = 2000, commit: bool = True) -> None:
    noise = random.Random(0).randbytes
    for number in range(files):
        path = agent.project / f"src/d{number // 100}/f{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(noise(size // 2).hex())
    # Both git and Tine read a file again if it changed in the same instant as their record of it.
    time.sleep(2)
    if commit:
        agent.commit()


def append_to_files(agent: Agent, count: int) -> Run:
    changed = agent.project / "src/d0/f0.txt"
    before = changed.stat().st_size
    run = agent.run(agent.args(), [agent.shell(f"echo x >> src/d0/f{number}.txt") for number in range(count)])
    expect(changed.stat().st_size > before, f"{agent.name} did not run the commands")
    return run


def write(rig: Rig) -> Iterator[Row]:
    files, tine, opencode = rig.sized(20_000), rig.new(Tine), rig.peer(Opencode)
    agents: list[Agent | None] = [tine, opencode]
    for agent in filter(None, agents):
        fill(agent, files)
    ours, theirs = rig.sample(lambda agent: step_ms(append_to_files(agent, 5).turns), agents)
    work = f"One shell call that writes, {files:,} files"
    yield Row(work, "ms", median(ours), Opencode.name, middle(theirs), times_less=8)
    [status] = rig.medians(lambda: tine.time(GIT_STATUS).wall_ms)
    yield Row("The same, beside its floor", "ms", median(ours), "`git status`", status, times_at_most=1.5)


def first(rig: Rig) -> Iterator[Row]:
    """The cost of a first checkpoint is how much later the first writing call ends than in a project of one file."""

    def cold(agent: Agent) -> Run:
        stores = [*agent.home.glob("tine/**/checkpoints"), *agent.home.glob(".local/share/opencode/snapshot")]
        for store in stores:
            shutil.rmtree(store)
        run = append_to_files(agent, 1)
        expect(any(agent.home.rglob("checkpoints")) or any(agent.home.rglob("snapshot")), "no checkpoint was stored")
        return run

    def added(large: list[Run], small: list[Run]) -> float:
        return median(run.ms_to_request(1) for run in large) - median(run.ms_to_request(1) for run in small)

    files = rig.sized(20_000)
    agents: list[Agent | None] = [rig.new(Tine), rig.new(Tine), rig.peer(Opencode), rig.peer(Opencode)]
    for agent, count in zip(agents, [files, 1, files, 1], strict=True):
        if agent:
            fill(agent, count, commit=False)
    large, small, their_large, their_small = rig.sample(cold, agents)
    theirs = added(their_large, their_small) if their_large else None
    work = f"First checkpoint, {files:,} untracked files"
    yield Row(work, "ms", added(large, small), Opencode.name, theirs, times_less=10)
    there, elsewhere = (median(run.ms_to_request() for run in runs) for runs in (large, small))
    yield Row("Start to the first request there", "ms", there, "one file", elsewhere, times_at_most=1.5)


def rewind(rig: Rig) -> Iterator[Row]:
    files, tine = rig.sized(100_000), rig.new(Tine)
    settings = tine.store / "settings.json"
    # A larger --scale would pass the default limit.
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"checkpoints": {"maxFiles": 2 * files}}))
    fill(tine, files, size=200)
    changed = [tine.project / f"src/d0/f{number}.txt" for number in range(10)]

    def change_and_rewind() -> float:
        before = [path.read_text() for path in changed]
        session = tine.start_session()
        tine.run(tine.resume_args(session), [tine.shell("for n in $(seq 0 9); do echo x >> src/d0/f$n.txt; done")])
        expect(changed[9].read_text() != before[9], "the command did not run")
        run = tine.run(["rewind", session, "--to", "2"])
        expect([path.read_text() for path in changed] == before, "the files were not restored")
        return run.wall_ms

    ours, status = rig.medians(change_and_rewind, lambda: tine.time(GIT_STATUS).wall_ms)
    yield Row(f"Rewind 10 files among {files:,}", "ms", ours, "`git status`", status, times_at_most=2)
