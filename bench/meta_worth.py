"""What a base is worth to two new styles: the default's joint score with none, a joint one and MAML, by amount of text.

Usage: meta_worth.py FOLDER NEW_CORPUS BASE_CORPUS...

Each base is trained once, and the new styles are added to it. A seed draws their sentences and seeds their training.
"""

import json
import random
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from os import cpu_count
from pathlib import Path
from statistics import mean, stdev

from common import Study, print_table, restyle

SIZES, SEEDS = (100, 500, 2000), (1, 2, 3)
BASES: dict[str, dict[str, object]] = {"joint": {"base.method": "joint"}, "MAML": {"base.method": "maml"}}


def sample(corpus: Path, size: int, seed: int, folder: Path) -> Path:
    """The corpus with its dev, test and judge text whole, and some lines of each style."""
    if not folder.exists():
        shutil.copytree(corpus, folder, copy_function=shutil.copyfile)
        for path in sorted(folder.glob("*.txt")):
            path.write_text("\n".join(random.Random(f"{seed}{path.name}").sample(path.read_text().splitlines(), size)) + "\n")
    return folder


def joint_scores(run: Path, styles: set[str], split: str) -> dict[str, float]:
    rows = json.loads(restyle("eval", run, "--json", "--split", split, "--threads=1").output)["tasks"]
    return {s: mean(row["joint"] for row in rows if row["system"] == s and row["to"] in styles) for s in ("copy", "final")}


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    folder, corpus, *others = map(Path, sys.argv[1:])
    study, styles = Study(folder), {path.stem for path in corpus.glob("*.txt")}
    # A run needs a task of its own, which the smallest corpus gives at least cost.
    own, *rest = sorted(others, key=lambda other: sum(path.stat().st_size for path in other.glob("*.txt")))
    data = {(size, seed): sample(corpus, size, seed, folder / f"data-{size}-{seed}") for size, seed in product(SIZES, SEEDS)}

    def train_base(base: str) -> Path:
        return study.train(base, own, "default", BASES[base] | {"threads": 1}, *(f"--base-data={other}" for other in rest))

    def trial(base: str, size: int, seed: int) -> dict[str, dict[str, float]]:
        name = f"{base}-{size}-{seed}"
        if base == "none":
            study.train(name, data[size, seed], "default", {"seed": seed, "threads": 1})
        else:
            options = [f"--set=seed={seed}", f"--set=store={folder / 'store'}", "--threads=1"]
            restyle("add", folder / base, "--data", data[size, seed], "-o", folder / name, *options)
        return {split: joint_scores(folder / name, styles, split) for split in ("dev", "test")}

    with ThreadPoolExecutor(cpu_count()) as pool:
        list(pool.map(train_base, BASES))
        trials = list(product(["none", *BASES], SIZES, SEEDS))
        scores = dict(zip(trials, pool.map(lambda key: trial(*key), trials), strict=True))
    for split in ("dev", "test"):
        rows: list[list[object]] = [["copying", *[f"{scores[trials[0]][split]['copy']:.1f}"] * len(SIZES)]]
        for base in ("none", *BASES):
            columns = [[scores[base, size, seed][split]["final"] for seed in SEEDS] for size in SIZES]
            rows.append([base, *(f"{mean(column):.1f} ± {stdev(column):.1f}" for column in columns)])
        print_table([f"base, on {split}", *(f"{size:,} sentences" for size in SIZES)], *rows)


if __name__ == "__main__":
    main()
