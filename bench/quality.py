"""Trains on a corpus, then prints test scores beside copying, and what training and rewriting cost.

Usage: quality.py CORPUS RUN [--lowercase] [options of restyle train]
"""

import json
import sys
from pathlib import Path
from statistics import median

from common import print_columns, print_table, restyle, scores


def train(corpus: Path, run: Path, options: list[str]) -> None:
    trained = restyle("train", "--data", corpus, "-o", run, *options)
    print(f"training: {trained.seconds:.0f} s, peak memory {trained.peak_mb:,.0f} MB\n")


def score(run: Path, options: list[str]) -> None:
    for metric, systems in scores(run, *options).items():
        print_columns(metric, systems)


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
