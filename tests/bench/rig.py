"""What every group of rows is given: agents, sizes, and sampling side by side."""

import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from agent import Agent
from model import Model

A = TypeVar("A", bound=Agent)
S = TypeVar("S")
T = TypeVar("T")


@dataclass(frozen=True)
class Rig:
    scratch: Path
    model: Model
    runs: int
    scale: float
    with_peers: bool

    def new(self, kind: type[A]) -> A:
        return kind(self.scratch, self.model)

    def peer(self, kind: type[A]) -> A | None:
        return self.new(kind) if self.with_peers else None

    def sized(self, full: int) -> int:
        return max(1, round(full * self.scale))

    def sample(self, measure: Callable[[S], T], subjects: Sequence[S | None]) -> list[list[T]]:
        """The results for each subject. They take turns, so noise falls on all alike, and the first round is dropped."""
        results: list[list[T]] = [[] for _ in subjects]
        for _ in range(self.runs + 1):
            for subject, found in zip(subjects, results, strict=True):
                if subject is not None:
                    found.append(measure(subject))
        return [found[1:] for found in results]

    def medians(self, *measures: Callable[[], float]) -> list[float]:
        return [statistics.median(values) for values in self.sample(lambda measure: measure(), measures)]


def middle(values: Iterable[float]) -> float | None:
    """The median, or `None` for a peer that was left out."""
    listed = list(values)
    return statistics.median(listed) if listed else None


def expect(holds: bool, otherwise: str) -> None:
    """A figure counts only if the work was really done."""
    if not holds:
        raise RuntimeError(otherwise)
