"""The words in which a task is described, whichever agent does it."""

import ast
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class View:
    """Looks at a top-level function or class, or at a whole file. Each of its lines is a fact."""

    path: str
    symbol: str | None = None

    def span(self, project: Path) -> "Lines":
        text = (project / self.path).read_text()
        if self.symbol is None:
            return Lines(self.path, 1, len(text.splitlines()))
        for node in ast.parse(text).body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == self.symbol:
                return Lines(self.path, node.lineno, node.end_lineno or node.lineno)
        raise LookupError(f"{self.path} does not define {self.symbol}")


@dataclass(frozen=True)
class Lines:
    """Looks at a range of lines, counted from 1. Each of them is a fact."""

    path: str
    first: int
    last: int

    def text(self, project: Path) -> list[str]:
        return (project / self.path).read_text().splitlines()[self.first - 1 : self.last]


@dataclass(frozen=True)
class Search:
    """Looks for a regular expression. Each matching line and the name of its file are facts."""

    pattern: str
    path: str


@dataclass(frozen=True)
class Run:
    """Runs a command, whose own result must show the facts. If it `only_looks`, they may be anywhere in the request."""

    command: str
    facts: tuple[str, ...]
    brief: str | None = None  # The same command from a model that minds its tokens.
    again: str | None = None  # How to get the facts, if not by running it again through grep.
    only_looks: bool = False
    slow: bool = False


@dataclass(frozen=True)
class Change:
    """Replaces text that occurs once. The lines of that text are facts that the model needs first."""

    path: str
    old: str
    new: str

    def span(self, project: Path) -> Lines:
        text = (project / self.path).read_text()
        if text.count(self.old) != 1:
            raise LookupError(f"{self.old!r} occurs {text.count(self.old)} times in {self.path}")
        first = text[: text.index(self.old)].count("\n") + 1
        return Lines(self.path, first, first + self.old.count("\n"))

    def apply(self, project: Path) -> None:
        self.span(project)
        file = project / self.path
        file.write_text(file.read_text().replace(self.old, self.new))

    def is_applied(self, project: Path) -> bool:
        text = (project / self.path).read_text()
        return self.new in text and (self.old in self.new or self.old not in text)


@dataclass(frozen=True)
class Rename:
    """Replaces a name wherever it occurs under a folder."""

    old: str
    new: str
    path: str


Look = View | Lines | Search
Action = Look | Run | Change | Rename
Step = list[Action]  # Actions that a model can choose without waiting for one another's results.


@dataclass(frozen=True)
class Turn:
    prompt: str
    steps: list[Step]
    answer: str
    pause_seconds: int = 30
    outside: tuple[Change, ...] = ()  # What the user changes before the prompt.
    must_see: tuple[str, ...] = ()  # What the last request must show, though no step asks for it.


@dataclass(frozen=True)
class Task:
    name: str
    source: str
    turns: list[Turn]
    check: str
    faults: tuple[Change, ...] = ()
    files: tuple[tuple[str, str], ...] = ()
    window: int | None = None
    timeout_ms: int | None = None
    language_server: bool = False  # Only Tine can be given one.
