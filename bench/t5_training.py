"""Trains the same LoRA on the same pairs in restyle and in Transformers with PEFT.

Each makes one pass, in batches of like length, with no dropout and fused AdamW. Loading the model is not timed, but
restyle's packing of its weights is. In bf16 PEFT's base is held in bf16, which is its fastest and smallest way.
"""

import csv
import json
import shutil
import sys
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from statistics import median

from common import assignments, restyle, timed
from limit import flops_a_second
from race import ROUNDS, Row

BASE, PAIRS, BATCH, RANK = "google/flan-t5-small", 192, 32, 32


def train_peer(table: Path, precision: str) -> None:
    import peft
    import torch
    import transformers

    with table.open() as file:
        pairs = sorted(list(csv.reader(file))[1:], key=lambda pair: max(map(len, pair)))
    dtype, tokenizer = torch.bfloat16 if precision == "bf16" else torch.float32, transformers.AutoTokenizer.from_pretrained(BASE)
    base = transformers.AutoModelForSeq2SeqLM.from_pretrained(BASE, dtype=dtype, dropout_rate=0)
    model = peft.get_peft_model(base, peft.LoraConfig(r=RANK, lora_alpha=RANK, target_modules="all-linear")).train()
    trained = [p for p in model.parameters() if p.requires_grad]
    optimizer, began = torch.optim.AdamW(trained, 1e-3, fused=True), time.perf_counter()
    for start in range(0, len(pairs), BATCH):
        sources, targets = zip(*pairs[start : start + BATCH], strict=True)
        batch = tokenizer([f"new: {line}" for line in sources], text_target=list(targets), padding=True, return_tensors="pt")
        batch["labels"][batch["labels"] == tokenizer.pad_token_id] = -100
        with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bf16"):
            loss = model(**batch, use_cache=False).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimizer.step()
        optimizer.zero_grad()
    seconds, flops = time.perf_counter() - began, 0
    tokens = [sum(map(len, tokenizer(list(side)).input_ids)) for side in zip(*pairs, strict=True)]
    for name, p in model.named_parameters():  # a product forward, one back, and one more for a weight that is trained
        if p.ndim == 2 and not any(table in name for table in ("shared", "embed", "relative")):
            reads_source = ".encoder." in name or "EncDecAttention.k" in name or "EncDecAttention.v" in name
            flops += 2 * (3 if p.requires_grad else 2) * p.numel() * tokens[0 if reads_source else 1]
    print(json.dumps({"seconds": seconds, "parameters": sum(p.numel() for p in trained), "flops": flops}))


def train_ours(table: Path, precision: str) -> tuple[float, float, int]:
    run = table.parent / precision
    shutil.rmtree(run, ignore_errors=True)
    settings: dict[str, object] = {"pretrained": BASE, "precision": precision, "partner.enabled": "false", "model.t5.rank": RANK}
    settings |= {
        "data.unit": "paragraph",
        "data.dev_share": 0,
        "data.test_share": 0,
        "train.batch_sentences": BATCH,
        "train.steps": PAIRS // BATCH,
    }
    done = restyle("train", "--data", table, "-c", "t5", *assignments(settings), "-o", run)
    stage = next(run.glob("stages/t5_base-*"))
    moments = [datetime.fromisoformat(json.loads(line)["time"]) for line in (stage / "events.jsonl").read_text().splitlines()]
    return (moments[-1] - moments[0]).total_seconds(), done.peak_mb, json.loads((stage / "result.json").read_text())["parameters"]


def rows(task: Path, folder: Path) -> Iterator[Row]:
    sides = [(task / f"train.{style}.txt").read_text().splitlines()[:PAIRS] for style in task.name.split("-to-")]
    table = folder / "pairs.csv"
    with table.open("w") as file:
        csv.writer(file).writerows([("old", "new"), *zip(*sides, strict=True)])
    for precision in ("fp32", "bf16")[: 2 if "avx512_bf16" in Path("/proc/cpuinfo").read_text() else 1]:
        ours, peers = zip(
            *((train_ours(table, precision), timed(sys.executable, __file__, table, precision)) for _ in range(ROUNDS)),
            strict=True,
        )
        seconds, peaks, parameters = map(list, zip(*ours, strict=True))
        theirs = [json.loads(peer.output) for peer in peers]
        if theirs[0]["parameters"] != parameters[0]:
            sys.exit(f"the adapters differ: {parameters[0]} weights against {theirs[0]['parameters']}")
        path, share = (
            "training LoRA" + ", bf16" * (precision == "bf16"),
            theirs[0]["flops"] / median(seconds) / flops_a_second(precision),
        )
        yield Row(path, f"{PAIRS} verses", "command", "s", seconds, "PEFT", [own["seconds"] for own in theirs], 2, share)
        yield Row(f"memory, {path}", f"{PAIRS} verses", "command", "MB", peaks, "PEFT", [peer.peak_mb for peer in peers], 2)


if __name__ == "__main__":
    train_peer(Path(sys.argv[1]), sys.argv[2])
