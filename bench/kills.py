"""Kills smoke runs of MAST and ST² at random moments. Each must end with the weights of an unbroken one.

Usage: kills.py PAIRED UNPAIRED      a corpus with several tasks, and one with no pairs
"""

import random
import subprocess
import sys
import tempfile
from pathlib import Path

from common import RESTYLE, print_table, restyle, weights

KILLS = 50


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    chance, rows, wrong = random.Random(1), list[list[object]](), 0
    systems = [
        ("mast", sys.argv[1], KILLS // 2),
        ("st2-vae", sys.argv[2], KILLS // 4 + 1),
        ("st2-crossalign", sys.argv[2], KILLS // 4),
    ]
    with tempfile.TemporaryDirectory() as name:
        for preset, corpus, kills in systems:
            train = ["train", "--data", corpus, "-c", preset, "-c", "smoke", "--set=train.save_every=1ms", "-o"]
            unbroken = Path(name) / preset
            seconds, same, killed = restyle(*train, unbroken).seconds, 0, 0
            while killed < kills:
                run = Path(tempfile.mkdtemp(dir=name))
                try:
                    subprocess.run([RESTYLE, *train, run], capture_output=True, timeout=chance.uniform(0, seconds), check=True)
                except subprocess.TimeoutExpired:  # which has killed it with SIGKILL
                    restyle(*train, run)
                    killed, same = killed + 1, same + (weights(run) == weights(unbroken) != [])
            rows.append([preset, seconds, killed, same])
            wrong += killed - same
    print_table(["preset", "seconds unbroken", "kills", "with unbroken weights"], *rows)
    sys.exit(wrong > 0)


if __name__ == "__main__":
    main()
