"""Trains on a corpus, then prints test scores beside copying, and what training and rewriting cost.

Usage: quality.py CORPUS RUN [--lowercase] [options of restyle train]
"""

import json
import sys
import threading
import time
from pathlib import Path
from statistics import mean, median

from common import print_table, progress, restyle


def resident_mb(run: Path) -> float:
    """The memory of the process that is training the run, or 0."""
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if f"-o\0{run}\0".encode() in (process / "cmdline").read_bytes():
                return int((process / "statm").read_text().split()[1]) * 4096 / 2**20
        except OSError:
            continue
    return 0


def train(corpus: Path, run: Path, options: list[str]) -> None:
    by_step: dict[int, float] = {}
    done = threading.Event()

    def watch() -> None:
        while not done.wait(2):
            for stage in run.glob("stages/base*.partial"):
                try:
                    by_step[progress(stage)[-1]["step"]] = resident_mb(run)
                except (OSError, IndexError, ValueError):  # no report yet, or one half written
                    time.sleep(1)

    threading.Thread(target=watch, daemon=True).start()
    trained = restyle("train", "--data", corpus, "-o", run, *options)
    done.set()
    print(f"training: {trained.seconds:.0f} s, peak memory {trained.peak_mb:,.0f} MB\n")
    if by_step:
        steps = sorted(by_step)[:: max(1, len(by_step) // 8)]
        print_table(["step", *steps], ["resident MB", *(round(by_step[step]) for step in steps)])


def score(run: Path, options: list[str]) -> None:
    rows = json.loads(restyle("eval", run, "--json", *options).output)["tasks"]
    copy, final = ([row for row in rows if row["system"] == system] for system in ("copy", "final"))
    table: list[list[object]] = [["task", "BLEU", "copying", "chrF", "copying"]]
    columns = [(final, "bleu"), (copy, "bleu"), (final, "chrf"), (copy, "chrf")]
    table += [[f"{row['from']}-to-{row['to']}", *(s[i][m] for s, m in columns)] for i, row in enumerate(final)]
    print_table(*table, ["mean", *(mean(row[m] for row in s) for s, m in columns)])


def time_transfer(corpus: Path, run: Path) -> None:
    task = json.loads((run / "manifest.json").read_text())["tasks"][0]
    source = corpus / f"{task['from']}-to-{task['to']}" / f"train.{task['from']}.txt"
    lines = source.read_text().splitlines(keepends=True)[:2000]
    command = ["transfer", run, "--from", task["from"], "--to", task["to"]]
    cold = [restyle(*command, stdin=lines[0]) for _ in range(5)]
    table: list[list[object]] = [["transfer", "seconds", "lines a second", "peak MB"]]
    table.append(["one line, cold start", median(c.seconds for c in cold), "", round(cold[0].peak_mb)])
    for repeats, options in ((1, []), (1, ["--beam=1"]), (10, ["--beam=1"])):
        timed, count = restyle(*command, *options, stdin="".join(lines * repeats)), len(lines) * repeats
        table.append([f"{count:,} lines {' '.join(options)}", timed.seconds, round(count / timed.seconds), round(timed.peak_mb)])
    print_table(*table)


def main() -> None:
    if len(sys.argv) < 3 or Path(sys.argv[2]).exists():
        sys.exit(f"{__doc__}\nRUN must not exist yet.")
    corpus, run, options = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]
    train(corpus, run, [option for option in options if option != "--lowercase"])
    score(run, [option for option in options if option == "--lowercase"])
    time_transfer(corpus, run)


if __name__ == "__main__":
    main()
