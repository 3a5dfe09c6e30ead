"""What a sweep saves by sharing stages, and by pruning.

Usage: sweeps.py sharing CORPUS FOLDER [options of restyle sweep]     24 trials over SOS and MAT; the corpus has several styles
       sweeps.py pruning CORPUS FOLDER [options of restyle sweep]     the same random trials with and without; it has one task
"""

import json
import sys
from pathlib import Path
from typing import Any

from common import print_table, restyle, stage_seconds

MIXTURES = {
    "sos.k": [1, 2],
    "sos.alpha": [0, 0.5, 1],
    "mat.controller.learning_rate": [0.003, 0.01],
    "mat.controller.width": [16, 32],
}
AGENTS = {
    "train.learning_rate": {"min": 0.001, "max": 0.03, "log": True},
    "model.dropout": {"min": 0, "max": 0.4},
    "train.weight_decay": {"min": 0.01, "max": 2, "log": True},
}


def sweep(corpus: Path, folder: Path, options: list[str], **design: object) -> list[dict[str, Any]]:
    folder.parent.mkdir(parents=True, exist_ok=True)
    file = folder.with_suffix(".yaml")
    file.write_text(json.dumps({"data": str(corpus.resolve()), **design}))
    restyle("sweep", "-c", file, "-o", folder, *options)
    return json.loads((folder / "sweep.json").read_text())["results"]


def sharing(corpus: Path, folder: Path, options: list[str]) -> None:
    trials = sweep(corpus, folder / "mixtures", options, config="small", space=MIXTURES, search="grid")
    runs = [json.loads(path.read_text())["stages"] for path in folder.glob("mixtures/trials/*/run/manifest.json")]
    used = [stage["id"] for stages in runs for stage in stages if stage["kind"] != "corpus"]
    seconds = {stage: stage_seconds(folder / "mixtures" / "store" / stage) for stage in set(used)}
    apart, shared = sum(seconds[stage] for stage in used), sum(seconds.values())
    print_table(
        ["trials", "stages", "trained", "seconds as separate runs", "as a sweep", "ratio"],
        [len(trials), f"{len(used):,}", len(seconds), round(apart), round(shared), shared / apart],
    )


def pruning(corpus: Path, folder: Path, options: list[str]) -> None:
    rows: list[list[object]] = [["pruning", "trials", "finished", "seconds of all trials", "the winner's dev BLEU", "copying"]]
    for prune in (False, True):
        trials = sweep(
            corpus, folder / f"prune-{prune}", options, config=["quick", "small"], space=AGENTS, search="random", prune=prune
        )
        done = [trial for trial in trials if trial["state"] == "done"]
        seconds = round(sum(trial["seconds"] for trial in trials))
        rows.append(
            ["yes" if prune else "no", len(trials), len(done), seconds, max(t["score"] for t in done), float(done[0]["copy"])]
        )
    print_table(*rows)


if __name__ == "__main__":
    if len(sys.argv) < 4 or sys.argv[1] not in ("sharing", "pruning"):
        sys.exit(__doc__)
    {"sharing": sharing, "pruning": pruning}[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:])
