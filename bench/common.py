"""What the benchmarks share: running restyle, timing it, and printing tables."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

RESTYLE = os.environ.get("RESTYLE", str(Path(__file__).parent.parent / "bin" / "restyle"))
API = Path(RESTYLE).with_name("api")  # bench/api


@dataclass
class Timed:
    output: str
    seconds: float
    peak_mb: float


def restyle(*arguments: object, stdin: str = "") -> Timed:
    """Runs the whole command, as a user would."""
    return timed(RESTYLE, *arguments, stdin=stdin)


# A child's peak memory starts at its parent's size, so its parent is this small program.
MEASURE = """import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{os.waitstatus_to_exitcode(status)} {time.perf_counter() - began} {usage.ru_maxrss / 1024}", end="")
"""


def timed(*command: object, stdin: str = "") -> Timed:
    with tempfile.TemporaryFile("w+") as source:
        source.write(stdin)
        source.seek(0)
        environment = {"RESTYLE_LOG_LEVEL": "error", **os.environ}
        printed = subprocess.check_output(
            [sys.executable, "-S", "-c", MEASURE, *map(str, command)], stdin=source, env=environment, text=True
        )
    output, _, figures = printed.rpartition("\n")
    status, seconds, peak_mb = figures.split()
    if status != "0":
        raise SystemExit(f"{command[0]} {command[1]} exited with {status}")
    return Timed(output, float(seconds), float(peak_mb))


def task_corpus(task: Path, folder: Path) -> Path:
    """A corpus of that task alone."""
    shutil.copytree(task, folder / "corpus" / task.name, dirs_exist_ok=True)
    return folder / "corpus"


def assignments(settings: dict[str, object]) -> list[str]:
    return [f"--set={key}={value}" for key, value in settings.items()]


Columns = dict[str, dict[str, float]]  # a figure for each column and task


def scores(run: Path, *options: str) -> dict[str, Columns]:
    """BLEU and chrF on test, for each of a run's systems."""
    rows = json.loads(restyle("eval", run, "--json", *options).output)["tasks"]
    by_metric: dict[str, Columns] = {"BLEU": {}, "chrF": {}}
    for metric, systems in by_metric.items():
        for row in rows:
            systems.setdefault(row["system"], {})[row["to"]] = row[metric.lower()]
    return by_metric


def print_columns(title: str, columns: Columns) -> None:
    tasks = list(next(iter(columns.values())))
    rows: list[list[object]] = [[task, *(column.get(task, "") for column in columns.values())] for task in tasks]
    print_table([title, *columns], *rows, ["mean", *(mean(column.values()) for column in columns.values())])


class Study:
    """Runs in one folder, which train each stage that they share once. A study that is stopped goes on."""

    def __init__(self, folder: Path, *configs: object) -> None:
        self.folder = folder
        self.options = [*(f"--config={config}" for config in configs), f"--set=store={folder / 'store'}"]

    def train(self, name: str, corpus: Path, preset: str, settings: dict[str, object] | None = None, *more: str) -> Path:
        run = self.folder / name
        done = restyle("train", "--data", corpus, "-o", run, "-c", preset, *self.options, *assignments(settings or {}), *more)
        print(f"trained {name} in {done.seconds:,.0f} s", file=sys.stderr, flush=True)
        return run


def bleu(run: Path, system: str) -> dict[str, float]:
    return scores(run, f"--system={system}")["BLEU"][system]


def weights(run: Path) -> list[bytes]:
    return [path.read_bytes() for path in sorted(run.glob("stages/*/weights.safetensors"))]


def stage_seconds(stage: Path) -> float:
    """A stage writes its description first, and its result last."""
    times = [path.stat().st_mtime for path in stage.iterdir()]
    return max(times) - min(times)


def progress(stage: Path) -> list[dict[str, Any]]:
    events = map(json.loads, (stage / "events.jsonl").read_text().splitlines())
    return [event for event in events if event["event"] == "progress"]


def print_table(*rows: list[object]) -> None:
    """Prints Markdown, with the first row as the header."""
    rule: list[object] = ["---"] * len(rows[0])
    for row in (rows[0], rule, *rows[1:]):
        print("| " + " | ".join(f"{cell:,.2f}" if isinstance(cell, float) else str(cell) for cell in row) + " |")
    print(flush=True)
