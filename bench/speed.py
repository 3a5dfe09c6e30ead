"""Times every path beside its fastest peer, prints one table, and fails if a row is short of its target.

Usage: speed.py CORPUS FOLDER [PART]...      a corpus with the task asv-to-web; FOLDER keeps the models that decoding needs

Run it through make bench, which installs the peers. ROUNDS is how often each program takes its turn.
"""

import importlib
import sys
from pathlib import Path

from race import Row, print_rows

PARTS = ["scoring", "steps", "versus_joeynmt", "versus_opennmt", "t5_training", "t5_speed"]


def main() -> None:
    if len(sys.argv) < 3 or not set(sys.argv[3:]) <= set(PARTS):
        sys.exit(f"{__doc__}\nThe parts are {', '.join(PARTS)}.")
    rows: list[Row] = []
    for part in sys.argv[3:] or PARTS:
        folder = Path(sys.argv[2], part).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for row in importlib.import_module(part).rows(Path(sys.argv[1], "asv-to-web").resolve(), folder):
            print(*row.cells(), sep=" | ", file=sys.stderr, flush=True)
            rows.append(row)
    print_rows(rows)
    if short := sum(row.short() for row in rows):
        sys.exit(f"{short} of {len(rows)} rows are short of their targets")


if __name__ == "__main__":
    main()
