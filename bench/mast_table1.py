"""Trains the systems of MAST's Table 1, and prints their test BLEU beside the paper's.

Usage: mast_table1.py CORPUS FOLDER small|full|smoke
"""

import sys
import time
from pathlib import Path
from statistics import mean

from common import Columns, Study, bleu, print_columns, print_table, scores

PAPER_TASKS = ("bbe", "darby", "dra", "web", "ylt")
PAPER = {
    "STTBT": (7.20, 10.58, 7.40, 10.73, 7.02),
    "AttS2S": (15.57, 29.19, 15.99, 40.50, 15.08),
    "MulT": (19.57, 29.92, 21.22, 36.82, 17.26),
    "Semi": (19.70, 32.60, 21.25, 41.94, 19.03),
    "Rand-2": (24.13, 35.34, 26.14, 38.20, 20.16),
    "SOS-2": (24.72, 37.36, 23.04, 41.08, 22.99),
}
TRANSLATED = 2000  # lines of each style that STTBT puts into French, below full size
ORDERINGS = [
    ("STTBT", "AttS2S"),
    ("AttS2S", "MulT"),
    ("MulT", "Semi"),
    ("AttS2S", "Semi"),
    ("Semi", "Rand-2"),
    ("Semi", "SOS-2"),
    ("Rand-2", "SOS-2"),
]


def measure(study: Study, corpus: Path, size: str) -> Columns:
    """A mixture is scored even where its agent alone did better on dev, as in the paper."""
    mast = scores(study.train("mast", corpus, "mast"))["BLEU"]
    return {
        "copying": mast["copy"],
        "STTBT": bleu(study.train("sttbt", corpus, "sttbt", {} if size == "full" else {"unpaired.lines": TRANSLATED}), "final"),
        "AttS2S": bleu(study.train("atts2s", corpus, "atts2s"), "final"),
        "MulT": bleu(study.train("mult", corpus, "mult"), "final"),
        "Semi": mast["semi"],
        "Rand-2": bleu(study.train("mast-rand", corpus, "mast-rand"), "mat"),
        "SOS-2": mast["mat"],
    }


def gap(columns: Columns, lower: str, higher: str) -> list[object]:
    gaps = [columns[higher][task] - score for task, score in columns[lower].items()]
    return [f"{mean(gaps):+.2f}", f"{sum(g > 0 for g in gaps)} of {len(gaps)}"]


def main() -> None:
    if len(sys.argv) != 4 or sys.argv[3] not in ("small", "full", "smoke"):
        sys.exit(__doc__)
    corpus, folder, size = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
    began = time.perf_counter()
    ours = measure(Study(folder) if size == "full" else Study(folder, size), corpus, size)
    paper = {system: dict(zip(PAPER_TASKS, row, strict=True)) for system, row in PAPER.items()}
    print_columns(f"restyle, {size}", ours)
    print_columns("the paper", paper)
    rows: list[list[object]] = [[f"{low} < {high}", *gap(ours, low, high), *gap(paper, low, high)] for low, high in ORDERINGS]
    print_table(["ordering", "mean gap", "holds on tasks", "in the paper", "on tasks"], *rows)
    print(f"{(time.perf_counter() - began) / 60:.0f} minutes")


if __name__ == "__main__":
    main()
