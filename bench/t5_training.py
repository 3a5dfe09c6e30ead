"""Trains the same LoRA on the same pairs in restyle and in Transformers with PEFT, and prints their speed and peak memory.

Usage: t5_training.py SOURCE TARGET [MODEL]      two line-aligned files

Each makes one pass, in batches of like length, with no dropout and fused AdamW. Loading the model is not timed, but
restyle's packing of its weights is. In bf16 PEFT's base is held in bf16, which is its fastest and smallest way.
"""

import csv
import json
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

from common import assignments, print_table, restyle, timed

PAIRS, BATCH, RANK = 640, 32, 32


def train_peer(table: Path, name: str, precision: str) -> None:
    import peft
    import torch
    import transformers

    with table.open() as file:
        pairs = sorted(list(csv.reader(file))[1:], key=lambda pair: max(map(len, pair)))
    dtype, tokenizer = torch.bfloat16 if precision == "bf16" else torch.float32, transformers.AutoTokenizer.from_pretrained(name)
    base = transformers.AutoModelForSeq2SeqLM.from_pretrained(name, dtype=dtype, dropout_rate=0)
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
    print(json.dumps({"seconds": time.perf_counter() - began, "parameters": sum(p.numel() for p in trained)}))


def train_ours(table: Path, name: str, precision: str) -> tuple[float, float, int]:
    run = table.parent / precision
    settings: dict[str, object] = {"pretrained": name, "precision": precision, "partner.enabled": "false", "model.t5.rank": RANK}
    settings |= {"data.dev_share": 0, "data.test_share": 0, "train.batch_sentences": BATCH, "train.steps": PAIRS // BATCH}
    done = restyle("train", "--data", table, "-c", "t5", *assignments(settings), "-o", run)
    stage = next(run.glob("stages/t5_base-*"))
    moments = [datetime.fromisoformat(json.loads(line)["time"]) for line in (stage / "events.jsonl").read_text().splitlines()]
    return (moments[-1] - moments[0]).total_seconds(), done.peak_mb, json.loads((stage / "result.json").read_text())["parameters"]


def main() -> None:
    if len(sys.argv) == 5 and sys.argv[1] == "--peer":
        return train_peer(Path(sys.argv[2]), *sys.argv[3:])
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    name = sys.argv[3] if len(sys.argv) == 4 else "google/flan-t5-small"
    pairs = list(zip(*(Path(path).read_text().splitlines()[:PAIRS] for path in sys.argv[1:3]), strict=True))
    words, rows = sum(len(target.split()) for _, target in pairs), list[list[object]]()
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder) / "pairs.csv"
        with table.open("w") as file:
            csv.writer(file).writerows([("old", "new"), *pairs])
        for precision in ("fp32", "bf16"):
            seconds, peak, parameters = train_ours(table, name, precision)
            peer = timed(sys.executable, __file__, "--peer", table, name, precision)
            theirs = json.loads(peer.output)
            if theirs["parameters"] != parameters:
                sys.exit(f"the adapters differ: {parameters} weights against {theirs['parameters']}")
            speeds = [round(words / seconds), round(words / theirs["seconds"]), theirs["seconds"] / seconds]
            rows.append([precision, *speeds, round(peak), round(peer.peak_mb)])
    print_table(["precision", "restyle, words a second", "PEFT", "ratio", "restyle, peak MB", "PEFT"], *rows)


if __name__ == "__main__":
    main()
