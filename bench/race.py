"""Programs that take turns, and the table of their ratios."""

import os
import re
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from common import print_table

THREADS = len(os.sched_getaffinity(0))
ROUNDS = int(os.environ.get("ROUNDS", 3))
INTERFACES = ("command", "HTTP", "Go")
NEAR_THE_LIMIT = 0.8
Costs = dict[str, list[float]]  # each program's, by round. Less is better.


def race(programs: Mapping[str, Callable[[], float]]) -> Costs:
    costs: Costs = {name: [] for name in programs}
    for _ in range(ROUNDS):
        for name, program in programs.items():
            time.sleep(0.25)  # until the last program's threads stop spinning
            costs[name].append(program())
    return costs


def stopwatch(work: Callable[[], object], count: int = 1) -> Callable[[], float]:
    """Times work, in milliseconds for each of count things."""

    def timed() -> float:
        began = time.perf_counter()
        work()
        return 1000 * (time.perf_counter() - began) / count

    return timed


@dataclass
class Row:
    path: str
    size: str
    interface: str
    unit: str
    ours: list[float]
    peer: str
    theirs: list[float]
    target: float | None
    share: float | None = None  # of the rate at which this machine multiplies matrices
    note: str = ""

    def ratios(self) -> list[float]:
        return [theirs / ours for ours, theirs in zip(self.ours, self.theirs, strict=True)]

    def short(self) -> bool:
        return self.target is not None and median(self.ratios()) < self.target and (self.share or 0) < NEAR_THE_LIMIT

    def cells(self) -> list[object]:
        costs = [f"{cost:,.{0 if cost >= 100 else 1}f} {self.unit}" for cost in (median(self.ours), median(self.theirs))]
        spread, share = f"{min(self.ratios()):.2f} to {max(self.ratios()):.2f}", f"{self.share:.0%}" if self.share else ""
        verdict = "" if self.target is None else f"{self.target:g}" + (" **short**" if self.short() else "")
        return [
            self.path,
            self.size,
            self.interface,
            costs[0],
            self.peer,
            costs[1],
            median(self.ratios()),
            spread,
            share,
            verdict,
            self.note,
        ]


def rows_of(costs: Costs, path: str, size: str, unit: str, target: float | None) -> list[Row]:
    """A row for each of restyle's interfaces that raced, beside the fastest of the other programs."""
    peer = min((name for name in costs if name not in INTERFACES), key=lambda name: median(costs[name]))
    return [Row(path, size, name, unit, costs[name], peer, costs[peer], target) for name in INTERFACES if name in costs]


def print_rows(rows: Iterable[Row]) -> None:
    header: list[object] = [
        "path",
        "input",
        "through",
        "restyle",
        "fastest peer",
        "its cost",
        "ratio",
        "spread",
        "of the limit",
        "target",
        "note",
    ]
    print_table(header, *(row.cells() for row in rows))


class Conversation:
    """A program that stays warm, and answers each line with a line."""

    def __init__(self, *command: object) -> None:
        environment = {"RESTYLE_LOG_LEVEL": "error", **os.environ}
        self.process = subprocess.Popen(
            list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
        )

    def __enter__(self) -> "Conversation":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def say(self, text: str) -> None:
        print(text, file=self.process.stdin, flush=True)

    def hear(self) -> str:
        if not self.process.stdout or not (line := self.process.stdout.readline()):
            raise SystemExit(f"{self.process.args!r} has ended")
        return line.rstrip("\n")

    def ask(self, text: str) -> str:
        self.say(text)
        return self.hear()

    def forget_peak(self) -> None:
        Path(f"/proc/{self.process.pid}/clear_refs").write_text("5")

    def peak_mb(self) -> float:
        return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[0]) / 1024
