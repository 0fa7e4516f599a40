"""Rows about one operation on very many things: changed files, branches, and logs that no catalog knows yet."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from statistics import median

from agents import Tine
from checkpoints import fill
from history import History
from report import Row
from rig import Rig, expect
from servers import TineServer

Times = dict[str, float]


def tenfold(rig: Rig, many: int, unit: str, prepare: Callable[[int], Callable[[], Times]]) -> Iterator[Row]:
    """Each operation beside the same on a tenth as many."""
    few = max(1, many // 10)
    large, small = rig.sample(lambda measure: measure(), [prepare(many), prepare(few)])
    for work in large[0]:
        ours, other = (median(times[work] for times in runs) for runs in (large, small))
        yield Row(f"{work}, {many:,} {unit}", "ms", ours, f"{few:,}", other, times_at_most=15)


def changed_files(rig: Rig) -> Iterator[Row]:
    def prepare(files: int) -> Callable[[], Times]:
        tine = rig.new(Tine)
        fill(tine, files, size=200)
        return partial(measure, tine)

    def measure(tine: Tine) -> Times:
        sample, session = tine.project / "src/d0/f0.txt", tine.start_session()
        before = sample.read_text()
        tine.run(tine.resume_args(session), [tine.shell("find src -type f | xargs sed -i s/^/x/")])
        expect(sample.read_text() != before, "the command did not run")
        changes = tine.run(tine.resume_args(session, "/changes")).wall_ms
        rewind = tine.run(["rewind", session, "--to", "2"]).wall_ms
        expect(sample.read_text() == before, "the files were not restored")
        return {"`/changes`": changes, "`tine rewind`": rewind}

    return tenfold(rig, rig.sized(20_000), "changed files", prepare)


def branches(rig: Rig) -> Iterator[Row]:
    def measure(count: int) -> Times:
        tine = rig.new(Tine)
        with closing(TineServer(tine)) as server:
            rig.model.load()
            server.turn()
            for _ in range(count):
                branch = server.request("tine/branch", {"sessionId": server.session})["session"]["id"]
                server.request("tine/close", {"sessionId": branch})
            tree = server.ms("tine/command", {"sessionId": server.session, "command": "/tree"})
        prune = tine.run(["sessions", "prune", "--older-than", "0s", "--yes"]).wall_ms
        expect(not any(tine.store.rglob("*.jsonl")), "the family was not pruned")
        return {"`/tree`": tree, "`tine sessions prune`": prune}

    return tenfold(rig, rig.sized(1000), "branches", lambda count: partial(measure, count))


def cold_picker(rig: Rig) -> Iterator[Row]:
    def first_page() -> float:
        (tine.store / "catalog.cache").unlink(missing_ok=True)
        with closing(TineServer(tine)) as server:
            rows = server.request("tine/list", {"scripted": True})["sessions"]
        expect(rows[0]["id"] == history.session, "the long session was not listed")
        return server.last_ms

    tine, sessions = rig.new(Tine), rig.sized(5000)
    tine.clone(tine.start_session(), sessions - 2)
    history = History(tine).grow(rig.sized(3 * 10**8))
    work = f"Picker's first page with no catalog, {sessions:,} sessions, one of {history}"
    yield Row(work, "ms", rig.medians(first_page)[0], at_most=1000)
