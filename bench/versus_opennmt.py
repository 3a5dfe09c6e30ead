"""The time until dev BLEU is 5 above copying, from the start of the process, beside OpenNMT-py with copy attention.

OpenNMT-py needs an older PyTorch, and so an environment of its own, which OPENNMT names. It trains once, and its
checkpoints are scored afterwards. Also gives the share of a run that goes on reading and tokenising.
"""

import json
import math
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

from common import API, RESTYLE, restyle, task_corpus, timed
from race import ROUNDS, Conversation, Row, race, rows_of
from sacrebleu import corpus_bleu
from served import Service

GAIN, TARGET, PATIENCE, SCORED = 5, 10, 20, 3  # the peer gets PATIENCE times restyle's time, and SCORED checkpoints count


def await_score(run: Path, goal: float, began: float) -> float:
    while time.perf_counter() - began < 600:
        for path in run.glob("**/stages/*/events.jsonl"):
            with suppress(OSError, ValueError):  # it is being written, or renamed
                if any(json.loads(line).get("score", 0) >= goal for line in path.read_text().splitlines()):
                    return time.perf_counter() - began
        time.sleep(0.05)
    raise SystemExit(f"restyle did not reach {goal:.2f}")


def by_process(goal: float, run: Path, *command: object) -> float:
    shutil.rmtree(run, ignore_errors=True)
    began = time.perf_counter()
    with Conversation(*command):
        return await_score(run, goal, began)


def by_job(goal: float, corpus: Path, folder: Path) -> float:
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(corpus, folder / "data" / "corpus")
    service, began = Service(folder), time.perf_counter()
    try:
        service.client("jobs", "submit", "--name=run", "--data=corpus")
        return await_score(folder / "jobs", goal, began)
    finally:
        service.stop()


def opennmt(task: Path, folder: Path, goal: float, seconds: float) -> tuple[float, float]:
    """Gives the time to its first checkpoint that reaches the goal, or else all its time, and the best BLEU so far."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    programs, (source, target) = Path(os.environ["OPENNMT"], "bin"), task.name.split("-to-")
    tokens = {"transforms": ["onmt_tokenize"]}
    tokens |= {f"{side}_onmttok_kwargs": "{'mode': 'aggressive', 'joiner_annotate': True}" for side in ("src", "tgt")}  # type: ignore[misc]
    pairs = {"path_src": str(task / f"train.{source}.txt"), "path_tgt": str(task / f"train.{target}.txt")}
    data = {
        "data": {"corpus_1": pairs},
        "src_vocab": str(folder / "words"),
        "share_vocab": True,
        "save_data": str(folder / "data"),
    }
    model = {
        "encoder_type": "brnn",
        "layers": 1,
        "hidden_size": 192,
        "word_vec_size": 192,
        "share_embeddings": True,
        "dropout": [0.3],
    }
    model |= {"copy_attn": True, "reuse_copy_attn": True, "global_attention": "general", "src_words_min_frequency": 3}
    training = {
        "optim": "adam",
        "learning_rate": 0.004,
        "max_grad_norm": 2,
        "batch_size": 16,
        "bucket_size": 2048,
        "num_workers": 0,
    }
    training |= {
        "train_steps": 10**6,
        "valid_steps": 10**6,
        "save_checkpoint_steps": 100,
        "save_model": str(folder / "model"),
        "seed": 1,
    }
    (folder / "train.yaml").write_text(json.dumps(tokens | data | model | training))
    (folder / "translate.yaml").write_text(
        json.dumps(tokens | {"src": str(task / f"dev.{source}.txt"), "output": str(folder / "out"), "beam_size": 1})
    )
    run = partial(subprocess.run, capture_output=True, check=True)
    run([programs / "onmt_build_vocab", "-config", folder / "train.yaml", "-n_sample", "-1"])
    began, best = time.time(), 0.0
    with suppress(subprocess.TimeoutExpired):
        run([programs / "onmt_train", "-config", folder / "train.yaml"], timeout=seconds)
    checkpoints = sorted(folder.glob("model_step_*.pt"), key=lambda path: path.stat().st_mtime)[:-1]  # the last may be cut short
    for checkpoint in checkpoints[:: -math.ceil(len(checkpoints) / SCORED)][::-1]:
        run([programs / "python", Path(__file__).with_name("opennmt_peer.py"), folder / "translate.yaml", checkpoint])
        written, references = ((path.read_text().splitlines()) for path in (folder / "out", task / f"dev.{target}.txt"))
        if (best := max(best, corpus_bleu(written, [references]).score)) >= goal:
            return checkpoint.stat().st_mtime - began, best
    return seconds, best


def rows(task: Path, folder: Path) -> Iterator[Row]:
    corpus, run = task_corpus(task, folder), folder / "run"
    sources, references = ((task / f"dev.{style}.txt").read_text().splitlines() for style in task.name.split("-to-"))
    goal = corpus_bleu(sources, [references]).score + GAIN
    costs = race(
        {
            "command": partial(by_process, goal, run, RESTYLE, "train", "--data", corpus, "-o", run),
            "HTTP": partial(by_job, goal, corpus, folder / "service"),
            "Go": partial(by_process, goal, run, API, "train", corpus, run),
        }
    )
    seconds, best = opennmt(task, folder / "opennmt", goal, PATIENCE * median(costs["command"]))
    for row in rows_of(costs | {"OpenNMT-py": [seconds] * ROUNDS}, f"until dev BLEU is {goal:.1f}", task.name, "s", TARGET):
        row.note = "" if best >= goal else f"the peer was stopped at {best:.1f}"
        yield row

    # check reads and tokenises all that train does, and more.
    shutil.rmtree(run)
    whole = [1000 * restyle("train", "--data", corpus, "-o", run).seconds] * ROUNDS
    reading = [1000 * timed(RESTYLE, "check", "--data", corpus).seconds for _ in range(ROUNDS)]
    yield Row("reading and tokenising", task.name, "command", "ms", reading, "(the whole run)", whole, 20)
