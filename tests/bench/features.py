"""Rows about every other feature: in a session and in one ten times as long, and in a real source tree."""

import itertools
import os
import pty
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from agent import step_ms
from agents import Tine
from report import Row
from rig import Rig, expect
from servers import TineServer

PROMPTS = 100
FILES = 20
NAME = "worked"


class Worked:
    """A session in which each prompt read a file and changed it."""

    def __init__(self, rig: Rig, prompts: int, stack: ExitStack) -> None:
        self.tine = rig.new(Tine)
        for number in range(FILES):
            (self.tine.project / f"f{number}.py").write_text("".join(f"value_{n} = {n}\n" for n in range(300)))
        self.server = stack.enter_context(closing(TineServer(self.tine)))
        for number in range(prompts):
            name = f"f{number % FILES}.py"
            steps = [self.tine.shell(f"cat {name}"), self.tine.shell(f"echo '# {number}' >> {name}")]
            rig.model.load([*steps, {"say": "I added a **comment**. " * 20 + "Finished."}], keep_last=1)
            self.server.turn()
        self.command(f"/rename {NAME}")

    def request(self, method: str, **params: object) -> float:
        return self.server.ms(method, {"sessionId": self.server.session, **params})

    def command(self, line: str) -> float:
        return self.request("tine/command", command=line)

    def run(self, line: str) -> float:
        return self.tine.run(line.split()).wall_ms

    def carry(self, timed: int) -> float:
        """Imports it into another store and deletes it there. Returns the time of one of the two."""
        bundle, store = self.tine.root / "bundle", f"TINE_HOME={self.tine.root / 'other'}"
        self.run(f"export {NAME} --format bundle --force -o {bundle}")
        steps = [["import", str(bundle)], ["delete", NAME, "--yes"]]
        return [self.tine.time(["env", store, *self.tine.program, "sessions", *step]).wall_ms for step in steps][timed]

    def chat(self) -> float:
        """Until the terminal has the last answer."""
        ours, theirs = pty.openpty()
        started, shown = time.perf_counter(), b""
        command = [*self.tine.program, "-r", NAME]
        process = subprocess.Popen(
            command, cwd=self.tine.project, env=self.tine.env, stdin=theirs, stdout=theirs, start_new_session=True
        )
        os.close(theirs)
        while b"Last active" not in shown:
            shown += os.read(ours, 1 << 16)
        took = (time.perf_counter() - started) * 1000
        process.kill()
        process.wait()
        os.close(ours)
        return took


MEASURES: dict[str, Callable[[Worked], float]] = {
    "`tine/snapshot`": lambda it: it.request("tine/snapshot"),
    "`tine/preview`": lambda it: it.request("tine/preview"),
    "`/cost`": lambda it: it.command("/cost"),
    "`/rewind`, the menu": lambda it: it.command("/rewind"),
    "`/changes`": lambda it: it.command("/changes"),
    "`/tree`": lambda it: it.command("/tree"),
    "`tine -r` in a terminal": Worked.chat,
    "`tine context`": lambda it: it.run(f"context {NAME}"),
    "`tine checkpoints`": lambda it: it.run(f"checkpoints {NAME}"),
    "`tine rewind --to 1 --dry-run`": lambda it: it.run(f"rewind {NAME} --to 1 --dry-run"),
    "`tine blame`": lambda it: it.run("blame f0.py"),
    "`tine export`": lambda it: it.run(f"export {NAME}"),
    "`tine export --format html`": lambda it: it.run(f"export {NAME} --format html"),
    "`tine sessions import`": lambda it: it.carry(0),
    "`tine sessions delete`": lambda it: it.carry(1),
}


def growth(rig: Rig) -> Iterator[Row]:
    usual = rig.sized(PROMPTS)
    with ExitStack() as stack:
        both = [Worked(rig, prompts, stack) for prompts in (10 * usual, usual)]
        for work, measure in MEASURES.items():
            long, short = rig.medians(*(partial(measure, worked) for worked in both))
            yield Row(f"{work}, {10 * usual:,} prompts", "ms", long, f"{usual:,} prompts", short, times_at_most=15)


def real_tree(rig: Rig) -> Iterator[Row]:
    """The project is the source of every crate that cargo has downloaded."""

    def call(name: str, wanted: str, **arguments: str) -> float:
        run = tine.run(tine.args(), [{"calls": [{"name": name, "input": arguments}]}] * 3)
        expect(wanted in rig.model.last_body(), f"{name} did not find {wanted}")
        return step_ms(run.turns)

    def write() -> float:
        return step_ms(tine.run(tine.args(), [tine.shell(f"echo {next(numbers)} > hello.py") for _ in range(5)]).turns)

    def complete() -> float:
        expect(bool(server.request("tine/complete", {"text": "@oneshot"})["items"]), "nothing was completed")
        return server.last_ms

    def floor(line: str) -> Callable[[], float]:
        return lambda: tine.time(line.split()).wall_ms

    tine, numbers = rig.new(Tine), itertools.count()
    shutil.copytree(Path(os.environ["TINE_SOURCES"]), tine.project / "sources")
    time.sleep(2)
    tine.commit()
    files = f"{sum(len(names) for _, _, names in os.walk(tine.project / 'sources')):,} real files"
    with closing(TineServer(tine)) as server:
        rows: list[tuple[str, Callable[[], float], str]] = [
            ("One shell call that writes", write, "git status --porcelain"),
            ("`Grep`", partial(call, "Grep", "oneshot.rs", pattern="struct.Receiver"), "rg -l struct.Receiver ."),
            ("`Glob`", partial(call, "Glob", "sync/oneshot.rs", pattern="**/oneshot.rs"), "rg --files -g oneshot.rs"),
            ("Complete an `@`", complete, "rg --files"),
        ]
        for work, measure, line in rows:
            ours, theirs = rig.medians(measure, floor(line))
            yield Row(f"{work}, {files}", "ms", ours, f"`{' '.join(line.split()[:2])}`", theirs, times_at_most=1.5)
