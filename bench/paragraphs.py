"""Trains on 800 pairs of paragraphs, whose targets gain a greeting and lose a sentence, and scores them beside copying.

A paragraph is three to five consecutive verses. Half the sources have a note at a random place, which no target keeps.

Usage: paragraphs.py BIBLE_TASK_FOLDER FOLDER [options of restyle train]      such as .cache/bible/asv-to-web
"""

import random
import sys
from pathlib import Path

from common import print_table, restyle, scores

SIZES = {"train": 800, "dev": 100, "test": 100}
GREETING = "Dear friends, hear this."
NOTES = ["This passage is for internal use.", "The copyist checked this passage.", "See the margin for notes."]


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    task, folder, chance = Path(sys.argv[1]), Path(sys.argv[2]), random.Random(1)
    styles, made = task.name.split("-to-"), folder / "corpus" / task.name
    made.mkdir(parents=True, exist_ok=True)
    for split, size in SIZES.items():
        sources, targets = ((task / f"{split}.{style}.txt").read_text().splitlines() for style in styles)
        pairs = []
        for number in range(size):
            start, length = number * (len(sources) - 5) // size, chance.randint(3, 5)
            source = sources[start : start + length]
            if chance.random() < 0.5:
                source.insert(chance.randint(1, length), chance.choice(NOTES))
            pairs.append((" ".join(source), " ".join([GREETING, *targets[start : start + length]])))
        for style, lines in zip(styles, zip(*pairs, strict=True), strict=True):
            (made / f"{split}.{style}.txt").write_text("\n".join(lines) + "\n")
    trained = restyle("train", "--data", made.parent, "-o", folder / "run", *sys.argv[3:])
    inputs = (made / f"test.{styles[0]}.txt").read_text()
    outputs, bleu = restyle("transfer", folder / "run", "--to", styles[1], stdin=inputs).output, scores(folder / "run")["BLEU"]
    greeted = sum(line.startswith(GREETING) and line.count(GREETING) == 1 for line in outputs.splitlines())
    notes = [sum(map(text.count, NOTES)) for text in (inputs, outputs)]
    print_table(
        ["seconds", "test BLEU", "copying", "greeted once", "notes dropped"],
        [
            round(trained.seconds),
            bleu["final"][styles[1]],
            bleu["copy"][styles[1]],
            greeted,
            f"{notes[0] - notes[1]} of {notes[0]}",
        ],
    )


if __name__ == "__main__":
    main()
