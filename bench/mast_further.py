"""MAST's further experiments: the gain as candidates grow, 15 styles with k from 1 to 4, and 500 to 5,000 pairs.

Usage: mast_further.py FIFTEEN MANY_PAIRS FOLDER small|full|smoke      the corpora are from scripts/demo_corpus.py
"""

import json
import shutil
import sys
import time
from pathlib import Path
from statistics import mean

from common import Columns, Study, bleu, print_columns, print_table, restyle, scores

FIRST = ["bbe", "darby", "dra", "web", "ylt"]
PAIRS = (500, 1500, 5000)


def cut(corpus: Path, folder: Path, styles: list[str], pairs: int | None = None) -> Path:
    """Copies some of a corpus's tasks, each with its first pairs."""
    for style in styles:
        task = shutil.copytree(corpus / f"asv-to-{style}", folder / f"asv-to-{style}", dirs_exist_ok=True)
        for side in ("asv", style):
            shutil.copy(corpus / f"{side}.txt", folder)
            train = task / f"train.{side}.txt"
            train.write_bytes(b"".join(train.read_bytes().splitlines(keepends=True)[:pairs]))
    return folder


def candidates(study: Study, corpus: Path) -> None:
    """The paper's figure 5: styles join two at a time, and the first five tasks are scored."""
    others = sorted({task.name.removeprefix("asv-to-") for task in corpus.glob("asv-to-*")} - set(FIRST))
    first = cut(corpus, study.folder / "data" / "first", FIRST)
    run = study.train("5-styles", first, "mast")
    results = {len(FIRST): bleu(run, "mat")}
    for joined in range(2, len(others) + 1, 2):
        count = len(FIRST) + joined
        data, grown = (
            cut(corpus, study.folder / "data" / str(count), others[joined - 2 : joined]),
            study.folder / f"{count}-styles",
        )
        timed = restyle("add", run, "--data", data, "-o", grown, study.options[-1])
        print(f"added two styles in {timed.seconds:,.0f} s", file=sys.stderr, flush=True)
        run, results[count] = grown, scores(grown, "--system=mat", f"--data={first}")["BLEU"]["mat"]
    print_columns("SOS-2, by the number of styles", {str(count): column for count, column in results.items()})


def neighbours(study: Study, corpus: Path) -> None:
    """The paper's table 3."""
    semi = scores(study.train("semi", corpus, "semi"))["BLEU"]
    columns: Columns = {"copying": semi["copy"], "Semi": semi["semi"]}
    for name, preset in (("Rand", "mast-rand"), ("SOS", "mast")):
        for k in range(1, 5):
            columns[f"{name}-{k}"] = bleu(study.train(f"{name}-{k}", corpus, preset, {"sos.k": k}), "mat")
    print_columns("15 styles", columns)
    classifiers, agents = (stage_seconds(study.folder / "SOS-2", kind) for kind in ("classifier", "agent"))
    print(f"The {len(classifiers)} classifiers took {sum(classifiers):.0f} s in all, and an agent {mean(agents):.0f} s.\n")


def stage_seconds(run: Path, kind: str) -> list[float]:
    """From a stage's first file to its last, in the store where it ran."""
    stages = [stage["id"] for stage in json.loads((run / "manifest.json").read_text())["stages"] if stage["kind"] == kind]
    times = [[file.stat().st_mtime for file in (run.parent / "store" / stage).iterdir()] for stage in stages]
    return [max(written) - min(written) for written in times]


def pairs(study: Study, corpus: Path) -> None:
    """The paper's figure 6."""
    rows: list[list[object]] = []
    for count in PAIRS:
        data = cut(corpus, study.folder / "data" / f"{count}-pairs", FIRST, count)
        mast = scores(study.train(f"mast-{count}", data, "mast"))["BLEU"]
        alone = bleu(study.train(f"atts2s-{count}", data, "atts2s"), "final")
        rows.append([f"{count:,}", *(mean(column.values()) for column in (mast["copy"], alone, mast["semi"], mast["mat"]))])
    print_table(["pairs", "copying", "AttS2S", "Semi", "SOS-2"], *rows)


def main() -> None:
    sizes: dict[str, list[object]] = {"full": [], "small": ["small", Path(__file__).with_suffix(".yaml")], "smoke": ["smoke"]}
    if len(sys.argv) != 5 or sys.argv[4] not in sizes:
        sys.exit(__doc__)
    fifteen, many_pairs, study = Path(sys.argv[1]), Path(sys.argv[2]), Study(Path(sys.argv[3]), *sizes[sys.argv[4]])
    began = time.perf_counter()
    candidates(study, fifteen)
    neighbours(study, fifteen)
    pairs(study, many_pairs)
    print(f"{(time.perf_counter() - began) / 60:.0f} minutes")


if __name__ == "__main__":
    main()
