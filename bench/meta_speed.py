"""A second-order meta-step beside the same model in PyTorch: time, and each whole process's peak memory.

Usage: meta_speed.py CORPUS [DEVICE]      run it with a Python that has PyTorch; the corpus needs pairs
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from common import print_table, timed

ROOT = Path(__file__).parent.parent


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    corpus, device = sys.argv[1], sys.argv[2] if len(sys.argv) > 2 else "cpu"
    rows: list[list[object]] = [["preset", "restyle MB", "PyTorch MB"]]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["go", "build", "-o", folder, "./cmd/gpucheck"], cwd=ROOT, check=True)
        for preset in ("st2-vae", "st2-crossalign"):
            ours = timed(Path(folder, "gpucheck"), device, corpus, folder, preset)
            theirs = timed(sys.executable, ROOT / "bench" / "twins.py", device, Path(folder, preset))
            print(theirs.output)
            rows.append([preset, round(ours.peak_mb), round(theirs.peak_mb)])
    print_table(*rows)


if __name__ == "__main__":
    main()
