"""Times inference over HTTP beside the command, and then sends many requests while a job trains.

The clients send one sentence at a time, each as soon as its last is answered. They share the machine's cores.
"""

import argparse
import asyncio
import json
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from statistics import mean, quantiles

from common import print_table, restyle
from served import Service

CLIENTS, PARTS = 64, 5


async def converse(service: Service, request: dict[str, object], lines: Iterator[str], answers: dict[str, str]) -> list[float]:
    reader, writer = await asyncio.open_connection(*service.address.split(":"))
    head = f"POST /v1/transfer HTTP/1.1\r\nHost: restyle\r\nAuthorization: Bearer {service.token}\r\nContent-Length: "
    times = []
    for line in lines:
        body = json.dumps(request | {"texts": [line]})
        began = time.perf_counter()
        writer.write(f"{head}{len(body)}\r\n\r\n{body}".encode())
        headers = await reader.readuntil(b"\r\n\r\n")
        answer = await reader.readexactly(int(headers.split(b"Content-Length: ")[1].split()[0]))
        times.append(1000 * (time.perf_counter() - began))
        if not headers.startswith(b"HTTP/1.1 200"):
            raise SystemExit(answer.decode())
        answers[line] = json.loads(answer)["texts"][0]
    writer.close()
    return times


def load(service: Service, request: dict[str, object], lines: list[str], clients: int) -> tuple[list[object], dict[str, str]]:
    """Gives lines a second, p50, p99, and the mean milliseconds on top of the model's own; and the answers."""
    answers: dict[str, str] = {}

    async def everyone(shared: Iterator[str]) -> list[float]:
        each = await asyncio.gather(*(converse(service, request, shared, answers) for _ in range(clients)))
        return [took for own in each for took in own]

    model, began = service.metric("restyle_batch_seconds_sum"), time.perf_counter()
    times = asyncio.run(everyone(iter(lines)))
    rate, cuts = len(lines) / (time.perf_counter() - began), quantiles(times, n=100)
    on_top = mean(times) - 1000 * (service.metric("restyle_batch_seconds_sum") - model) / len(lines)
    return [round(rate), cuts[49], cuts[98], on_top if clients == 1 else ""], answers


def compare(service: Service, run: Path, request: dict[str, object], lines: list[str]) -> None:
    rows: list[list[object]] = [
        ["beam", "interface", "lines a second", "p50 ms", "p99 ms", "ms over the model", "as the command"]
    ]
    for beam in (4, 1):
        flags = [f"--to={request['to']}", f"--system={request['system']}", f"--beam={beam}"]
        command = restyle("transfer", run, *flags, stdin="\n".join(lines))
        wanted = dict(zip(lines, command.output.splitlines(), strict=True))
        rows.append([beam, "command", round(len(lines) / command.seconds), "", "", "", ""])
        for clients, sent in ((CLIENTS, lines), (1, lines[:300])):
            figures, answers = load(service, request | {"beam": beam}, sent, clients)
            same = sum(answer == wanted[line] for line, answer in answers.items())
            rows.append([beam, f"{clients} at once", *figures, f"{same:,} of {len(answers):,}"])
    print_table(*rows)


def soak(service: Service, request: dict[str, object], lines: list[str], count: int, corpus: Path) -> None:
    service.client("jobs", "upload", corpus, "corpus")
    service.client(
        "jobs", "submit", "--name=beside", "--data=corpus", "-c", "quick", "--set=train.steps=1000000", "--set=threads=1"
    )
    rows: list[list[object]] = [["requests", "lines a second", "p50 ms", "p99 ms", "the service's MB", "the job"]]
    for part in range(1, PARTS + 1):
        figures, _ = load(service, request | {"beam": 1}, list(islice(cycle(lines), count // PARTS)), CLIENTS)
        megabytes = round(service.metric("process_resident_memory_bytes") / 1e6)
        rows.append([f"{part * count // PARTS:,}", *figures[:3], megabytes, service.jobs()[0]["state"]])
    print_table(*rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("style")
    parser.add_argument("lines", type=Path)
    parser.add_argument("--system", default="final")
    parser.add_argument("--soak", type=Path, help="the data of a job: send requests while it trains, instead of comparing")
    parser.add_argument("--requests", type=int, default=100_000)
    arguments = parser.parse_args()
    lines = arguments.lines.read_text().splitlines()[:2000]
    request: dict[str, object] = {"run": "live", "to": arguments.style, "system": arguments.system}
    with tempfile.TemporaryDirectory() as folder:
        service = Service(Path(folder))
        try:
            service.client("runs", "import", arguments.run, "measured")
            service.client("runs", "promote", "measured", "live")
            if arguments.soak:
                soak(service, request, lines, arguments.requests, arguments.soak)
            else:
                compare(service, arguments.run, request, lines)
        finally:
            service.stop()


if __name__ == "__main__":
    main()
