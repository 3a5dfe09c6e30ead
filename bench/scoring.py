"""BLEU and chrF beside sacreBLEU, as commands and as libraries."""

import json
import sys
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import sacrebleu
from common import API, restyle, timed
from race import Conversation, Row, race, rows_of, stopwatch


def compare(files: list[Path], size: str) -> Iterator[Row]:
    hypotheses, references = (file.read_text().splitlines() for file in files)
    ours = partial(restyle, "score", "--hyp", files[0], "--ref", files[1], "--json")
    theirs = partial(
        timed, sys.executable, "-m", "sacrebleu", files[1], "-i", files[0], "-m", "bleu", "chrf", "-b", "-w", 4, "-q"
    )
    commands = {"command": lambda: 1000 * ours().seconds, "sacreBLEU": lambda: 1000 * theirs().seconds}
    yield from rows_of(race(commands), "BLEU and chrF", size, "ms", 5)

    def library() -> tuple[float, float]:
        return sacrebleu.corpus_bleu(hypotheses, [references]).score, sacrebleu.corpus_chrf(hypotheses, [references]).score

    scores = json.loads(ours().output)
    if max(abs(a - b) for a, b in zip((scores["bleu"], scores["chrf"]), library(), strict=True)) > 1e-6:
        sys.exit("the scores differ from sacreBLEU's")
    with Conversation(API, "score", *files) as api:
        yield from rows_of(
            race({"Go": lambda: 1000 * float(api.ask("")), "sacreBLEU": stopwatch(library)}), "BLEU and chrF", size, "ms", 5
        )


def rows(task: Path, folder: Path) -> Iterator[Row]:
    for count in (500, 10_000):
        files = [folder / style for style in task.name.split("-to-")]
        for file in files:
            lines = islice(cycle((task / f"train.{file.name}.txt").read_text().splitlines()), count)
            file.write_text("".join(f"{number} {line}\n" for number, line in enumerate(lines)))  # or sacreBLEU would recall them
        yield from compare(files, f"{count:,} lines")
