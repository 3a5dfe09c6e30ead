"""One run rewriting lines through each of restyle's interfaces, warm, and the race between them and the peers."""

import json
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

from common import API, RESTYLE, Timed, assignments
from race import ROUNDS, Conversation, Row, race, rows_of
from served import Service

Rewrite = Callable[[list[str]], list[str]]
SINGLY = 24  # lines that are sent one at a time


@contextmanager
def interfaces(
    run: Path, style: str, system: str, options: dict[str, object], models: Path | None = None
) -> Iterator[dict[str, Rewrite]]:
    """options are keys of decode. models is the hub's cache, for a pretrained run."""
    settings = {f"decode.{key}": value for key, value in options.items()} | {"device": "cpu"}
    with ExitStack() as stack:
        command = stack.enter_context(
            Conversation(RESTYLE, "transfer", run, "--to", style, "--system", system, *assignments(settings))
        )
        api = stack.enter_context(
            Conversation(API, "transfer", run, style, system, *(f"{key}={value}" for key, value in settings.items()))
        )
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if models:
            (folder / "models").symlink_to(models)
        service = Service(folder, "--device=cpu")
        stack.callback(service.stop)
        service.client("runs", "import", run, "run")
        connection = stack.enter_context(closing(HTTPConnection(service.address)))

        def by_command(lines: list[str]) -> list[str]:
            threading.Thread(target=command.say, args=["\n".join(lines)]).start()
            return [command.hear() for _ in lines]

        def by_http(lines: list[str]) -> list[str]:
            body = json.dumps({"run": "run", "to": style, "system": system, "texts": lines, **options}).encode()
            connection.request("POST", "/v1/transfer", body, {"Authorization": f"Bearer {service.token}"})
            answer = json.load(connection.getresponse())
            if "texts" not in answer:
                raise SystemExit(str(answer))
            return answer["texts"]

        yield {"command": by_command, "HTTP": by_http, "Go": lambda lines: json.loads(api.ask(json.dumps(lines)))}


def race_rewriting(programs: dict[str, Rewrite], lines: list[str], singly: bool, path: str, target: float) -> list[Row]:
    """A row's note says how many of its outputs are its peer's."""
    calls = [[line] for line in lines[:: len(lines) // SINGLY]] if singly else [lines]
    outputs: dict[str, list[str]] = {}

    def microseconds_a_word(name: str) -> float:
        began = time.perf_counter()
        outputs[name] = [line for call in calls for line in programs[name](call)]
        return 1e6 * (time.perf_counter() - began) / len(" ".join(outputs[name]).split())

    for rewrite in programs.values():
        rewrite(calls[0][:64])
    costs = race({name: partial(microseconds_a_word, name) for name in programs})
    rows = rows_of(costs, path, "a line at a time" if singly else f"{len(lines)} lines", "µs a word", target)
    for row in rows:
        row.note = (
            f"{sum(map(str.__eq__, outputs[row.interface], outputs[row.peer], strict=True))} of {len(outputs[row.peer])} equal"
        )
    return rows


def race_cold(
    path: str, size: str, ours: Callable[[], Timed], peer: str, theirs: Callable[[], Timed], first_output: bool
) -> Iterator[Row]:
    """Whole processes: their peak memory and, for one line, the time to its rewrite."""
    own, other = zip(*((ours(), theirs()) for _ in range(ROUNDS if first_output else 1)), strict=True)
    if first_output:
        yield Row(
            f"first output, {path}",
            size,
            "command",
            "ms",
            [1000 * t.seconds for t in own],
            peer,
            [1000 * t.seconds for t in other],
            2,
        )
    yield Row(f"memory, {path}", size, "command", "MB", [t.peak_mb for t in own], peer, [t.peak_mb for t in other], 2)
