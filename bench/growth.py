"""Shows how time and memory grow: training for fixed steps on ten times a corpus, and a million lines through transfer.

Usage: growth.py CORPUS STYLE      a corpus of tasks from one style, and the target to rewrite to
"""

import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from common import print_table, restyle

TRAINING = [
    "-c",
    "small",
    "--set=model.width=32",
    "--set=train.steps=100",
    "--set=train.validate_every=100",
    "--set=semi.lines=2000",
]
WORDS = 8  # of each line that is rewritten


def multiply(corpus: Path, folder: Path, times: int) -> None:
    """Each copy of a training line starts with a word of its own, so that none is a duplicate."""
    for path in corpus.rglob("*.txt"):
        copies = 1 if path.name.startswith(("dev.", "test.")) else times
        lines = [f"{'abcdefghij'[copy] * 3} {line}\n" for copy in range(copies) for line in path.read_text().splitlines()]
        (folder / path.relative_to(corpus)).parent.mkdir(parents=True, exist_ok=True)
        (folder / path.relative_to(corpus)).write_text("".join(lines))


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    corpus, rows = Path(sys.argv[1]), list[list[object]]()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for times in (1, 10):
            multiply(corpus, folder / f"corpus-{times}", times)
            done = restyle("train", "--data", folder / f"corpus-{times}", *TRAINING, "-o", folder / f"run-{times}")
            rows.append([f"train, {times} times the corpus", done.seconds, round(done.peak_mb)])
        source = next(corpus.glob(f"*-to-{sys.argv[2]}")).name.split("-to-")[0]
        lines = [" ".join(line.split()[:WORDS]) + "\n" for line in (corpus / f"{source}.txt").read_text().splitlines()]
        for count in (100_000, 1_000_000):
            with (folder / "lines").open("w") as file:
                file.writelines(islice(cycle(lines), count))
            done = restyle("transfer", folder / "run-1", "--to", sys.argv[2], "--system=semi", "--beam=1", folder / "lines")
            if done.output.count("\n") != count:
                sys.exit("lines were lost")
            rows.append([f"transfer, {count:,} lines", done.seconds, round(done.peak_mb)])
    print_table(["job", "seconds", "peak MB"], *rows)


if __name__ == "__main__":
    main()
