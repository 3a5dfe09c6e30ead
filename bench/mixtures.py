"""Measures the default's mixtures: SOS against random neighbours over three seeds, their speed, and the cost of add.

Usage: mixtures.py CORPUS NEW_STYLE FOLDER      NEW_STYLE is a corpus with one more task
"""

import json
import shutil
import sys
from pathlib import Path
from statistics import mean, median

from common import Study, bleu, print_table, restyle

SEEDS = (0, 1, 2)


def choices(study: Study, corpus: Path) -> None:
    """The seed is that of the controllers and of the random choice. Every run has the same agents."""
    rows: list[list[object]] = []
    for method in ("sos", "random"):
        runs = [study.train(f"{method}-{seed}", corpus, "default", {"sos.method": method, "mat.seed": seed}) for seed in SEEDS]
        means = [mean(bleu(run, "mat").values()) for run in runs]
        rows.append([method, *means, mean(means)])
    print_table(["neighbours", *(f"seed {seed}" for seed in SEEDS), "mean"], *rows)


def speed(run: Path, corpus: Path) -> None:
    task = json.loads((run / "manifest.json").read_text())["tasks"][0]
    source = corpus / f"{task['from']}-to-{task['to']}" / f"train.{task['from']}.txt"
    lines = source.read_text().splitlines(keepends=True)[:1000]
    rows: list[list[object]] = []
    for beam in (1, 4):
        command = ["transfer", run, "--from", task["from"], "--to", task["to"], f"--beam={beam}"]
        rounds = [[restyle(*command, f"--system={s}", stdin="".join(lines)).seconds for s in ("semi", "mat")] for _ in range(3)]
        one, three = (median(seconds) for seconds in zip(*rounds, strict=True))
        rows.append([beam, round(len(lines) / one), round(len(lines) / three), one / three])
    print_table(["beam", "one agent, lines a second", "a mixture of three", "ratio"], *rows)


def add(run: Path, new_style: Path) -> None:
    grown = run.with_name("grown")
    shutil.rmtree(grown, ignore_errors=True)
    timed = restyle("add", run, "--data", new_style, "-o", grown)
    print(f"add: {timed.seconds:.0f} s\n\n{timed.output}")


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    corpus, new_style, study = Path(sys.argv[1]), Path(sys.argv[2]), Study(Path(sys.argv[3]))
    choices(study, corpus)
    speed(study.folder / "sos-0", corpus)
    add(study.folder / "sos-0", new_style)


if __name__ == "__main__":
    main()
