"""Kills a service, its children, or both, at random moments. Every job must still end as an unbroken one does.

Usage: service_kills.py TABLE
"""

import os
import random
import signal
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from common import print_table, restyle, weights
from served import Service

KILLS = 20
TRAINING = ["-c", "small", "--set=model.width=32", "--set=train.steps=400", "--set=train.save_every=200ms", "--set=threads=1"]


def children(folder: Path) -> dict[int, str]:
    """The processes that work in the service's folder, and where each does."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            for argument in (process / "cmdline").read_text(errors="replace").split("\0"):
                if argument.startswith(f"--output={folder}"):
                    found[int(process.name)] = argument
    return found


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    table, chance, accepted, twice = Path(sys.argv[1]), random.Random(1), [], 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        (folder / "sweep.yaml").write_text("space:\n  model.dropout: [0, 0.1, 0.2]\n")
        service = Service(folder / "service", "--per-device=2")
        service.client("jobs", "upload", table)
        submit = ["jobs", "submit", "--data", table.name, *TRAINING]
        service.client(*submit, "--name=swept", "--sweep", folder / "sweep.yaml")
        for kill in range(KILLS):
            if sum(job["state"] in ("queued", "running") for job in service.jobs()) < 3:
                accepted.append(f"job-{kill}")
                service.client(*submit, "--name", accepted[-1])
            for _ in range(chance.randrange(60)):
                time.sleep(0.03)
                working = list(children(folder).values())
                twice += len(working) > len(set(working))
            victims = chance.choice(["service", "children", "both"])
            if victims != "children":
                service.process.kill()
                service.process.wait()
            for pid in children(folder) if victims != "service" else []:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            if victims != "children":
                service.start()
        service.wait_for_jobs()
        jobs = service.jobs()
        service.stop()
        restyle("train", "--data", table, *TRAINING, "-o", folder / "unbroken")
        same = sum(weights(service.folder / "runs" / job) == weights(folder / "unbroken") for job in accepted)
        resumed = sum(log.read_text().count("going on from the checkpoint") for log in folder.rglob("log.txt"))
    done = sum(job["state"] == "done" for job in jobs)
    print_table(
        ["kills", "jobs accepted", "done", "starts", "from a checkpoint", "seen running twice", "with unbroken weights"],
        [KILLS, len(accepted) + 1, done, sum(job["starts"] for job in jobs), resumed, twice, f"{same} of {len(accepted)}"],
    )
    if done <= len(accepted) or twice or same < len(accepted):
        sys.exit(f"failed: {jobs}")


if __name__ == "__main__":
    main()
