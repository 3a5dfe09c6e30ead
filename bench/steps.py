"""Checks each model against its twin in PyTorch, and times a training step of both.

Usage: steps.py DEVICE CORPUS [SUBJECT]...      on its own, for the GPU's bundles
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from common import RESTYLE
from limit import flops_a_second
from race import Conversation, Row, print_rows, race, rows_of

SUBJECTS = {"atts2s": "AttS2S", "quick": "the default agent", "crossalign": "CrossAlign", "vae": "the VAE"}
SUBJECTS |= {"st2-crossalign": "MAML, CrossAlign", "st2-vae": "MAML, the VAE", "controller": "the controller"}
COMPILED = ("st2-crossalign", "st2-vae", "controller")
SMALL, LARGE = 8, 64  # sentences. A meta-step has half as many in each of its two batches.


def milliseconds(program: Conversation, request: str) -> float:
    return 1000 * float(program.ask(request))


def compare(device: str, corpus: Path, subject: str, size: int, compiles: bool = False) -> Iterator[Row]:
    path, target = f"training {SUBJECTS.get(subject, subject)}", None if subject not in SUBJECTS else 2 if device == "cpu" else 3
    sentences = size // 2 if subject.startswith("st2") else size
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, subject)
        with Conversation(Path(RESTYLE).with_name("gpucheck"), device, corpus, folder, subject, sentences) as ours:
            ours.hear()
            with Conversation(sys.executable, Path(__file__).with_name("twin_steps.py"), device, folder) as twin:
                twin.hear()
                for precision in json.loads((folder / "record.json").read_text())["precisions"][: 1 if size == SMALL else None]:
                    programs = {"Go": partial(milliseconds, ours, precision), "PyTorch": partial(milliseconds, twin, precision)}
                    if device == "cpu" and size == LARGE and precision == "fp32":
                        for program in (ours, twin):  # without the checks, and before any compiling
                            program.forget_peak()
                            program.ask(precision)
                        yield Row(
                            f"memory, {path}", f"{size} verses", "Go", "MB", [ours.peak_mb()], "PyTorch", [twin.peak_mb()], 2
                        )
                        if compiles and subject in COMPILED:
                            programs["PyTorch, compiled"] = partial(milliseconds, twin, "fp32 compiled")
                    [row] = rows_of(race(programs), path + ", bf16" * (precision == "bf16"), f"{size} verses", "ms", target)
                    if device == "cpu":
                        row.share = float(twin.ask("flops")) / (median(row.ours) / 1000) / flops_a_second(precision)
                    yield row


def rows(task: Path, _: Path) -> Iterator[Row]:
    for subject in SUBJECTS:
        for size in (SMALL, LARGE):
            yield from compare("cpu", task.parent, subject, size, compiles=True)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    print_rows(row for subject in sys.argv[3:] or SUBJECTS for row in compare(sys.argv[1], Path(sys.argv[2]), subject, LARGE))
