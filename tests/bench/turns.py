"""Rows about one prompt in a small project."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

from agent import PROMPT, Agent, step_ms
from agents import Claude, Codex, Opencode, Pi, Tine
from report import Row
from rig import Rig, expect, middle
from servers import CodexServer, Server, TineServer

CALLS = 20
IDLE_SECONDS = 3


def start(rig: Rig) -> Iterator[Row]:
    agents: list[Agent | None] = [rig.new(Tine), rig.peer(Codex), rig.peer(Pi)]
    tine, codex, pi = rig.sample(lambda agent: agent.run(agent.args()), agents)
    ours, theirs = median(run.ms_to_request() for run in tine), middle(run.ms_to_request() for run in codex)
    yield Row("Start to the first request", "ms", ours, Codex.name, theirs, times_less=10)
    ours, theirs = median(run.rss_mib for run in tine), middle(run.rss_mib for run in pi)
    yield Row("Peak memory for one prompt", "MiB", ours, Pi.name, theirs, times_less=4)


def shell(rig: Rig) -> Iterator[Row]:
    def per_call(agent: Agent) -> float:
        # The commands differ, so that no guard against repetition fires.
        run = agent.run(agent.args(), [agent.shell(f"echo $(({number} * 1001))") for number in range(CALLS)])
        expect("19019" in rig.model.last_body(), f"{agent.name} did not run the commands")
        return step_ms(run.turns)

    def per_write(agent: Agent) -> float:
        run = agent.run(agent.args(), [agent.shell(f"echo {number} > out.txt") for number in range(CALLS)])
        expect((agent.project / "out.txt").read_text() == "19\n", f"{agent.name} did not run the commands")
        return step_ms(run.turns)

    def floor() -> float:
        started = time.perf_counter()
        subprocess.run(["bash", "-c", "true"], check=True)
        return (time.perf_counter() - started) * 1000

    agents: list[Agent | None] = [rig.new(Tine), rig.peer(Pi)]
    tine, pi = rig.sample(per_call, agents)
    yield Row("One shell call", "ms", median(tine), Pi.name, middle(pi), times_less=2)
    yield Row("The same, beside its floor", "ms", median(tine), "`bash -c true`", rig.medians(floor)[0])
    tine, pi = rig.sample(per_write, agents)
    yield Row("One shell call that writes, small project", "ms", median(tine), Pi.name, middle(pi))


def size(rig: Rig) -> Iterator[Row]:
    def sent(agent: Agent, *flags: str) -> float:
        return (agent.run([*agent.args(), *flags]).turns[0].size - len(PROMPT)) / 1000

    def binary(agent: Agent) -> float:
        return Path(agent.program[0]).stat().st_size / 1e6

    tine, opencode, claude = rig.new(Tine), rig.peer(Opencode), rig.peer(Claude)
    work = "Sent before the user's text"
    yield Row(work, "kB", sent(tine), Opencode.name, sent(opencode) if opencode else None, at_most=9)
    bare = sent(claude, "--bare") if claude else None
    yield Row("The same with `--bare`", "kB", sent(tine, "--bare"), Claude.name, bare, at_most=3)
    yield Row("Binary", "MB", binary(tine), Opencode.name, binary(opencode) if opencode else None, at_most=60)


def warm(rig: Rig) -> Iterator[Row]:
    def turn(pair: tuple[Agent, Server]) -> tuple[float, float]:
        agent, server = pair
        rig.model.load(agent.shell(f"echo $(({number} * 1001))") for number in range(CALLS))
        started = time.time()
        server.turn()
        turns = rig.model.turns()
        expect(len(turns) == CALLS + 1 and "19019" in rig.model.last_body(), f"{agent.name} did not run the commands")
        return (turns[0].arrived - started) * 1000, step_ms(turns)

    tine, codex = rig.new(Tine), rig.peer(Codex)
    with ExitStack() as servers:
        ours = servers.enter_context(closing(TineServer(tine)))
        theirs = servers.enter_context(closing(CodexServer(codex))) if codex else None
        pairs: list[tuple[Agent, Server] | None] = [(tine, ours), (codex, theirs) if codex and theirs else None]
        our_turns, their_turns = rig.sample(turn, pairs)
        peer = "`codex app-server`"
        for index, work, target in (0, "Warm server: prompt to request", None), (1, "Warm server: one shell call", 2):
            figure, other = median(each[index] for each in our_turns), middle(each[index] for each in their_turns)
            yield Row(work, "ms", figure, peer, other, times_less=target)
        other = theirs.peak_mib() if theirs else None
        yield Row("Warm server: peak memory", "MiB", ours.peak_mib(), peer, other, times_less=4)

        time.sleep(1)
        before = ours.cpu_ms()
        time.sleep(IDLE_SECONDS)
        used = sum(now - before.get(thread, 0) for thread, now in ours.cpu_ms().items())
        yield Row(f"Idle server: CPU in {IDLE_SECONDS} s", "ms", used, at_most=1)
