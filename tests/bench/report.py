"""The table: each figure beside what it is compared with, and whether it meets its target."""

from dataclasses import dataclass

HEADER = "| Work | Tine | Beside | Ratio | Target | Result |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Row:
    """Less is better for every figure. A row has at most one target."""

    work: str
    unit: str
    tine: float
    beside: str = ""
    other: float | None = None
    times_less: float | None = None
    times_at_most: float | None = None
    at_most: float | None = None

    def met(self) -> bool | None:
        if self.at_most is not None:
            return self.tine <= self.at_most
        if self.other is not None and self.times_less is not None:
            return self.tine * self.times_less <= self.other
        if self.other is not None and self.times_at_most is not None:
            return self.tine <= self.other * self.times_at_most
        return None

    def target(self) -> str:
        if self.at_most is not None:
            return f"at most {self.at_most:,g} {self.unit}"
        if self.times_less is not None:
            return f"{self.times_less:g}x less"
        return "" if self.times_at_most is None else f"at most {self.times_at_most:g}x"

    def ratio(self) -> str:
        if not self.other or self.tine <= 0:
            return ""
        if self.times_at_most is None and self.tine < self.other:
            return f"{self.other / self.tine:.1f}x less"
        return f"{self.tine / self.other:.2f}x"

    def figure(self, value: float) -> str:
        return f"{value:,.0f} {self.unit}" if value >= 100 else f"{value:.3g} {self.unit}"

    def __str__(self) -> str:
        beside = "" if self.other is None else f"{self.beside}: {self.figure(self.other)}"
        result = {True: "met", False: "MISSED", None: "not compared" if self.target() else ""}[self.met()]
        return f"| {' | '.join([self.work, self.figure(self.tine), beside, self.ratio(), self.target(), result])} |"
