"""A restyle service for the benchmarks to call."""

import json
import os
import secrets
import subprocess
import time
import urllib.request
from pathlib import Path
from typing import Any

from common import RESTYLE


class Service:
    def __init__(self, folder: Path, *flags: str) -> None:
        self.folder, self.flags, self.token = folder, flags, secrets.token_hex()
        self.start()

    def start(self) -> None:
        command = [RESTYLE, "serve", "--dir", str(self.folder), "--addr", "127.0.0.1:0", *self.flags]
        variables = {"RESTYLE_LOG_LEVEL": "error", **os.environ, "RESTYLE_TOKEN": self.token}
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, env=variables)
        if not self.process.stdout or not self.process.stdout.readline():
            raise SystemExit("the service did not start")
        self.address = (self.folder / "address").read_text().strip()

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def client(self, *arguments: object) -> str:
        command = [RESTYLE, *map(str, arguments), "--dir", str(self.folder)]
        return subprocess.check_output(command, env={**os.environ, "RESTYLE_TOKEN": self.token}, text=True).strip()

    def get(self, path: str) -> str:
        request = urllib.request.Request(f"http://{self.address}{path}", headers={"Authorization": f"Bearer {self.token}"})
        with urllib.request.urlopen(request) as response:
            return response.read().decode()

    def jobs(self) -> list[dict[str, Any]]:
        return json.loads(self.get("/v1/jobs"))["jobs"]

    def wait_for_jobs(self) -> None:
        while any(job["state"] in ("queued", "running") for job in self.jobs()):
            time.sleep(0.2)

    def metric(self, name: str) -> float:
        return next(float(line.split()[1]) for line in self.get("/metrics").splitlines() if line.startswith(name + " "))
