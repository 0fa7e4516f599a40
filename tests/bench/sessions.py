"""Rows about long sessions and many sessions."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from statistics import median

from agent import Resumable
from agents import Codex, Tine
from history import CALLS_PER_STEP, OUTPUT_BYTES, History
from report import Row
from rig import Rig, expect, middle
from servers import TineServer


def resume(rig: Rig) -> Iterator[Row]:
    codex = rig.peer(Codex)
    ours, theirs = History(rig.new(Tine)), History(codex).grow(rig.sized(10**8)) if codex else None
    # Codex resumes in the same time at any size, so its one session stands beside both of Tine's.
    peer = f"{Codex.name} at {theirs}"
    for size in (10**8, 10**9):
        tine, other = rig.sample(History.resume, [ours.grow(rig.sized(size)), theirs])
        work = f"Resume {ours} ({tine[0].turns[0].size // 1000} kB live) to the first request"
        figures = median(run.ms_to_request() for run in tine), middle(run.ms_to_request() for run in other)
        yield Row(work, "ms", figures[0], peer, figures[1], times_less=8)
        figures = median(run.rss_mib for run in tine), middle(run.rss_mib for run in other)
        yield Row("Its peak memory", "MiB", figures[0], peer, figures[1], times_less=4)


def operations(rig: Rig) -> Iterator[Row]:
    """Branch, context and compact, each in two sessions that differ only in their dead history."""

    def branch(server: TineServer) -> float:
        return server.ms("tine/branch", {"sessionId": server.session})

    def context(server: TineServer) -> float:
        return server.ms("tine/context", {"sessionId": server.session})

    def compact(server: TineServer) -> float:
        copy = server.request("tine/branch", {"sessionId": server.session})["session"]["id"]
        result = server.request("tine/compact", {"sessionId": copy})
        expect(result["tokensAfter"] < result["tokensBefore"], "nothing was compacted")
        return server.last_ms

    large, small = (History(rig.new(Tine)).grow(rig.sized(size)) for size in (10**8, 10**7))
    with ExitStack() as stack:
        servers = [stack.enter_context(closing(TineServer(history.agent))) for history in (large, small)]
        for server, history in zip(servers, (large, small), strict=True):
            server.session = server.request("tine/resume", {"sessionId": history.session})["session"]["id"]
        before, codex = large.stored(), rig.peer(Codex)
        branch(servers[0])
        theirs = codex.log(codex.fork(codex.start_session())).stat().st_size / 1000 if codex else None
        yield Row(f"Branch {large}: stored", "kB", (large.stored() - before) / 1000, Codex.name, theirs, at_most=1)
        rig.model.load()
        for work, measure in ("Branch", branch), ("Context breakdown of", context), ("Compact", compact):
            at_large, at_small = rig.medians(*(partial(measure, server) for server in servers))
            yield Row(f"{work} {large}", "ms", at_large, f"at {small}", at_small, times_at_most=1.5)


def stored(rig: Rig) -> Iterator[Row]:
    def per_byte(agent: Resumable) -> float:
        history, steps = History(agent), 40
        before = history.stored()
        history.read(steps)
        return (history.stored() - before) / (steps * CALLS_PER_STEP * OUTPUT_BYTES)

    codex = rig.peer(Codex)
    theirs = per_byte(codex) if codex else None
    yield Row("Stored for each byte of tool output", "B", per_byte(rig.new(Tine)), Codex.name, theirs, at_most=1.2)


def latest(rig: Rig) -> Iterator[Row]:
    def continued(agent: Resumable) -> float:
        run = agent.run(agent.resume_args(None))
        expect("The first prompt." in rig.model.last_body(), f"{agent.name} continued no session")
        return run.ms_to_request()

    sessions = rig.sized(1000)
    agents: list[Resumable | None] = [rig.new(Tine), rig.peer(Codex)]
    for agent in filter(None, agents):
        agent.clone(agent.start_session("The first prompt."), sessions - 1)
    alone = rig.new(Tine)
    alone.start_session("The first prompt.")
    # The floor runs after the peer too, since a run straight after Tine's own finds the processor's caches warm.
    tine, codex, floor, _ = rig.sample(continued, [*agents, alone, agents[1]])
    work = f"Continue the latest of {sessions:,} sessions"
    yield Row(work, "ms", median(tine), Codex.name, middle(codex), times_less=10)
    yield Row("The same, beside its floor", "ms", median(tine), "of one session", median(floor))


def picker(rig: Rig) -> Iterator[Row]:
    def first_page() -> float:
        rows = server.request("tine/list", {"scripted": True})["sessions"]
        expect(len(rows) >= min(sessions, 20), "the sessions were not listed")
        return server.last_ms

    sessions, tine = rig.sized(10_000), rig.new(Tine)
    session = tine.start_session()
    tine.clone(session, sessions - 1)
    stat_each = ["find", str(tine.log(session).parent), "-size", "0"]
    with closing(TineServer(tine)) as server:
        ours, floor = rig.medians(first_page, lambda: tine.time(stat_each).wall_ms)
    yield Row(f"Picker's first page, {sessions:,} sessions", "ms", ours, "a stat of each", floor, times_at_most=2)


def search(rig: Rig) -> Iterator[Row]:
    def everything() -> float:
        run = tine.run(["sessions", "search", "NEEDLE", "--all", "--json"])
        expect([row["id"] for row in json.loads(run.out)] == [history.session], "the search found the wrong sessions")
        return run.wall_ms

    def first_rows() -> float:
        found = server.request("tine/list", {"query": "getNode_7", "content": True, "scripted": True, "limit": 20})
        expect(len(found["sessions"]) == 20, "the search found too few sessions")
        return server.last_ms

    tine = rig.new(Tine)
    history = History(tine).grow(rig.sized(10**7))
    tine.clone(history.session, 99)
    tine.run(tine.resume_args(history.session), [{"say": "Here is the needle."}])
    logs = str(tine.log(history.session).parent)
    ours, floor = rig.medians(everything, lambda: tine.time(["rg", "-i", "--no-ignore", "NEEDLE", logs]).wall_ms)
    yield Row(f"Search all content, 100 logs of {history}", "ms", ours, "`rg -i`", floor, times_at_most=1.5)
    with closing(TineServer(tine)) as server:
        yield Row("Its first rows, for a common word", "ms", rig.medians(first_rows)[0], at_most=100)
