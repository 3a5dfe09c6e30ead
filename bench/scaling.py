"""Works out the time and storage of many styles on many workers, from the stages of a finished run with several styles.

Usage: scaling.py RUN [STORE]      the store, if the run was trained with one

A worker is one core. Each stage costs the mean of those of its kind that did not train on more, and START seconds to be
scheduled. A free worker takes the first stage that is ready, in the order of the plan.
"""

import heapq
import json
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path
from statistics import mean

from common import print_table, stage_seconds

START = 2.0
JOINT_GROWTH = 0.8  # more pairs get fewer passes, so that a joint stage grows as this power of the tasks
STYLES, WORKERS = (15, 100), (1, 8, 64)


@dataclass(eq=False)
class Stage:
    kind: str
    seconds: float
    parents: list[Stage] = field(default_factory=list)
    ends: float = 0
    held_by: Stage | None = None  # the stage whose end let this one start


def plan(styles: int, seconds: dict[str, float], joint_growth: float) -> list[Stage]:
    stages: list[Stage] = []

    def add(kind: str, *parents: Stage, times: float = 1) -> Stage:
        stages.append(Stage(kind, START + times * seconds[kind], list(parents)))
        return stages[-1]

    base, reverse = add("base", times=joint_growth), add("reverse", times=joint_growth)
    agents = [add("agent", base, add("back-translate", reverse)) for _ in range(styles)]
    scores = [add("score", system) for agent in agents for system in (base, agent)]
    neighbours = add("neighbours", *scores, *(add("classifier") for _ in combinations(agents, 2)))
    for _ in agents:
        mixture = add("mixture's score", add("controller", neighbours))
        add("select", mixture)
        add("verdict", mixture, add("judge"))
    return stages


def schedule(stages: list[Stage], workers: int) -> Stage:
    """Gives the stage that ends last."""
    children, awaited = defaultdict(list), [len(stage.parents) for stage in stages]
    for index, stage in enumerate(stages):
        for parent in stage.parents:
            children[parent].append(index)
    ready, running = [index for index, count in enumerate(awaited) if not count], list[tuple[float, int]]()
    last = Stage("", 0)
    while ready or running:
        while ready and len(running) < workers:
            stage = stages[index := heapq.heappop(ready)]
            stage.ends, stage.held_by = last.ends + stage.seconds, last
            heapq.heappush(running, (stage.ends, index))
        last = stages[heapq.heappop(running)[1]]
        for index in children[last]:
            awaited[index] -= 1
            if not awaited[index]:
                heapq.heappush(ready, index)
    return last


def limit(last: Stage) -> str:
    spent: dict[str, float] = defaultdict(float)
    stage = last
    while stage.held_by:
        spent[stage.kind], stage = spent[stage.kind] + stage.seconds, stage.held_by
    kind = max(spent, key=lambda kind: spent[kind])
    return f"{kind}, {spent[kind] / last.ends:.0%}"


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    manifest, times, sizes = json.loads((Path(sys.argv[1]) / "manifest.json").read_text()), defaultdict(list), defaultdict(list)
    for described in manifest["stages"]:
        folder = (Path(sys.argv[2]) if sys.argv[2:] else Path(sys.argv[1]) / "stages") / described["id"]
        if (folder / "result.json").exists() and json.loads((folder / "result.json").read_text())["threads"] > 1:
            continue
        kind = "mixture's score" if described["name"].startswith("score mat") else described["kind"]
        times[kind].append(stage_seconds(folder))
        sizes[kind].append(sum(path.stat().st_size for path in folder.iterdir()))
    seconds, measured = {kind: mean(own) for kind, own in times.items()}, len(manifest["tasks"])
    print_table(["stage", *seconds], ["seconds", *seconds.values()])
    rows: list[list[object]] = [["styles", "stages", "GB", *(f"{count} workers" for count in WORKERS)]]
    for styles in STYLES:
        stages = plan(styles, seconds, joint_growth=(styles / measured) ** JOINT_GROWTH)
        gigabytes = (sum(mean(sizes[stage.kind]) for stage in stages) + sum(sizes["corpus"]) * styles / measured) / 1e9
        rows.append([styles, f"{len(stages):,}", gigabytes])
        for workers in WORKERS:
            last = schedule(stages, workers)
            rows[-1].append(f"{last.ends / 60:,.0f} min ({limit(last)})")
    print_table(*rows)


if __name__ == "__main__":
    main()
