"""Runs one agent in a scratch HOME and project, and times it."""

import os
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from model import Json, Model, Request

PROMPT = "Say ok."
TIMEOUT_SECONDS = 900


@dataclass(frozen=True)
class Run:
    """A finished process, and the requests that the model saw meanwhile."""

    started: float
    wall_ms: float
    rss_mib: float
    out: str
    turns: list[Request]

    def ms_to_request(self, index: int = 0) -> float:
        return (self.turns[index].arrived - self.started) * 1000


def step_ms(turns: Sequence[Request]) -> float:
    """The usual time from the model's answer to the next request."""
    return statistics.median(after.arrived - before.answered for before, after in pairwise(turns)) * 1000


class Agent:
    name: str

    def __init__(self, scratch: Path, model: Model) -> None:
        self.model = model
        self.root = Path(tempfile.mkdtemp(dir=scratch))
        self.home, self.project = self.root / "home", self.root / "project"
        for folder in (self.home, self.project, self.root / "tmp"):
            folder.mkdir()
        self.env = {"HOME": str(self.home), "PATH": os.defpath, "TMPDIR": str(self.root / "tmp"), "LANG": "C.UTF-8"}
        (self.project / "hello.py").write_text('print("hello")\n')
        self.git("init", "-q", "-b", "main")
        self.commit()
        self.program = self.configure()

    def configure(self) -> list[str]:
        """Points the agent at the model. Returns the command that starts it."""
        raise NotImplementedError

    def args(self, prompt: str = PROMPT) -> list[str]:
        """The arguments for one prompt with no interface."""
        raise NotImplementedError

    def shell_call(self, command: str) -> Json:
        return {"name": "Bash", "input": {"command": command}}

    def shell(self, *commands: str) -> Json:
        """A step that runs these commands."""
        return {"calls": [self.shell_call(command) for command in commands]}

    def git(self, *args: str) -> None:
        settings = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
        subprocess.run(["git", *settings, *args], cwd=self.project, env=self.env, check=True)

    def commit(self) -> None:
        self.git("add", ".")
        self.git("commit", "-q", "-m", "Add files")

    def run(self, args: Sequence[str], steps: Iterable[Json] = (), keep_last: int = 100) -> Run:
        self.model.load(steps, keep_last)
        return self.time([*self.program, *args])

    def time(self, command: Sequence[str]) -> Run:
        """Runs any command in the project. GNU time keeps this script's own memory out of the figure."""
        usage = self.root / "usage"
        timed = [shutil.which("time") or "time", "-q", "-f", "%M", "-o", str(usage), *command]
        pipe, started = subprocess.PIPE, time.time()
        process = subprocess.Popen(
            timed,
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=pipe,
            stderr=pipe,
            text=True,
            start_new_session=True,
        )
        try:
            out, err = process.communicate(timeout=TIMEOUT_SECONDS)
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
        wall_ms = (time.time() - started) * 1000
        if process.returncode != 0:
            raise RuntimeError(f"{' '.join(command)} exited with {process.returncode}: {out[-400:]} {err[-400:]}")
        return Run(started, wall_ms, int(usage.read_text()) / 1024, out, self.model.turns())


class Resumable(Agent):
    """An agent whose stored sessions are measured."""

    def resume_args(self, session: str | None, prompt: str = PROMPT) -> list[str]:
        """`None` continues the latest session."""
        raise NotImplementedError

    def start_session(self, prompt: str = PROMPT) -> str:
        raise NotImplementedError

    def log(self, session: str) -> Path:
        raise NotImplementedError

    def clone(self, session: str, count: int) -> None:
        """Adds copies of a session under new ids."""
        raise NotImplementedError
