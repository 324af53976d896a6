"""Measurements, their goals, and the table that shows them."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

HEADER = ("#", "Work", "Howdah", "Peer", "Result", "Must", "Aim", "Meets")


@dataclass(frozen=True)
class Series:
    """One quantity, measured several times."""

    values: Sequence[float]
    unit: str = "s"

    @property
    def median(self) -> float:
        return median(self.values)

    def __str__(self) -> str:
        spread = f" ({number(min(self.values))} to {number(max(self.values))})" if len(self.values) > 1 else ""
        return f"{number(self.median)} {self.unit}{spread}"


@dataclass(frozen=True)
class Goal:
    """What a result must reach, and what it aims for. It is a ratio, and more is better, unless stated."""

    must: float
    aim: float
    unit: str = "x"
    at_most: bool = False

    def verdict(self, result: float) -> str:
        sign = -1 if self.at_most else 1
        return "aim" if sign * result >= sign * self.aim else "must" if sign * result >= sign * self.must else "neither"

    def show(self, value: float) -> str:
        return f"{number(value)}{self.unit}"


@dataclass(frozen=True)
class Figure:
    """One line of the table."""

    work: str
    howdah: Series
    peer: str
    result: float
    goal: Goal

    @classmethod
    def less_is_better(cls, work: str, howdah: Series, peer_name: str, peer: Series, goal: Goal) -> "Figure":
        return cls(work, howdah, f"{peer_name}: {peer}", peer.median / howdah.median, goal)

    @classmethod
    def more_is_better(cls, work: str, howdah: Series, peer_name: str, peer: Series, goal: Goal) -> "Figure":
        return cls(work, howdah, f"{peer_name}: {peer}", howdah.median / peer.median, goal)

    def cells(self) -> list[str]:
        goal = self.goal
        bound = "at most " if goal.at_most else ""
        limits = [bound + goal.show(limit) for limit in (goal.must, goal.aim)]
        return [self.work, str(self.howdah), self.peer, goal.show(self.result), *limits, goal.verdict(self.result)]


def number(value: float) -> str:
    """Three significant digits, or a whole number."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table(lines: Sequence[Sequence[str]]) -> str:
    """Markdown, padded so that it reads in a terminal too."""
    widths = [max(map(len, column)) for column in zip(HEADER, *lines, strict=True)]
    rule = ["-" * width for width in widths]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in (HEADER, rule, *lines))
