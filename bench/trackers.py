"""Checks a run's figures in the real TensorBoard and MLflow against its own events. It needs both installed.

The run is stopped once, and goes on. A second one trains with the tracker down.

Usage: trackers.py TABLE
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

from common import RESTYLE, restyle
from mlflow import MlflowClient
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def start_mlflow(folder: Path) -> tuple[subprocess.Popen[bytes], str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "server",
        f"--port={port}",
        "--workers=1",
        "--backend-store-uri=sqlite:///mlflow.db",
    ]
    variables = {**os.environ, "MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    server = subprocess.Popen(command, cwd=folder, env=variables, stderr=subprocess.DEVNULL, start_new_session=True)
    while server.poll() is None:
        with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
            return server, f"http://127.0.0.1:{port}"
        time.sleep(0.5)
    raise SystemExit("MLflow did not start")


def check(name: str, got: dict[int, float], wanted: dict[int, float]) -> None:
    if got.keys() != wanted.keys() or any(abs(got[step] - value) > 1e-5 * value for step, value in wanted.items()):
        sys.exit(f"{name} has {got}, and the run {wanted}")
    print(f"{name} has all {len(wanted)} figures")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        run, (server, address) = Path(name) / "run", start_mlflow(Path(name))
        train = ["train", "--data", sys.argv[1], "-c", "small", "--set=model.width=32", f"--set=tracking.mlflow={address}"]
        try:
            whole, client = [*train, "--set=train.steps=1000", "--set=train.save_every=2s", "-o", str(run)], MlflowClient(address)
            first = subprocess.Popen([RESTYLE, *whole], stdout=subprocess.DEVNULL)
            while not any(run.glob("stages/base*/checkpoint.safetensors")):
                time.sleep(0.1)
            time.sleep(1.5)
            first.terminate()
            first.wait()
            restyle(*whole)
            events = map(json.loads, next(run.glob("stages/base*/events.jsonl")).read_text().splitlines())
            wanted = {event["step"]: event["loss"]["agent"] for event in events if "loss" in event}
            board = EventAccumulator(str(run / "tensorboard" / "base")).Reload()
            check("TensorBoard", {scalar.step: scalar.value for scalar in board.Scalars("loss")}, wanted)
            (tracked,) = client.search_runs([client.get_experiment_by_name("restyle").experiment_id])
            check("MLflow", {m.step: m.value for m in client.get_metric_history(tracked.info.run_id, "base/loss")}, wanted)
            print(f"MLflow's one run is {tracked.info.status}, with {len(tracked.data.params)} parameters")
        finally:
            os.killpg(server.pid, 9)
        down = restyle(*train, "--set=train.steps=50", "-o", Path(name) / "down")
        print(f"with MLflow down, a run trained in {down.seconds:.1f} s")


if __name__ == "__main__":
    main()
