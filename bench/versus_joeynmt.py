"""Times AttS2S at the paper's size in restyle and in JoeyNMT, turn about, in fp32 on the CPU.

Usage: versus_joeynmt.py TASK_FOLDER [ROUNDS]      a folder such as CORPUS/asv-to-web; see requirements.txt

Both get the same tokens, batches of 32 sentences, SGD and threads. Both decode with the same weights, which
restyle trains. JoeyNMT's times leave out its start-up, and restyle's leave out a run on no input.
"""

import copy
import itertools
import json
import logging
import os
import random
import re
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean, median
from typing import Any

import torch
from common import assignments, print_table, progress, restyle
from joeynmt.config import parse_global_args
from joeynmt.prediction import prepare
from joeynmt.search import search
from safetensors.torch import load_file

THREADS, WIDTH, BATCH, LONGEST = len(os.sched_getaffinity(0)), 500, 32, 50
Pairs = list[tuple[str, str]]

# The same layers, under JoeyNMT's names.
RENAMED = {
    "source": "src_embed.lut",
    "target": "trg_embed.lut",
    "encoder": "encoder.rnn",
    "decoder": "decoder.rnn",
    "bridge": "decoder.bridge_layer",
    "key": "decoder.attention.key_layer",
    "mix": "decoder.att_vector_layer",
    "output": "decoder.output_layer",
}


def read_pairs(task: Path, split: str) -> Pairs:
    """Puts spaces around every mark, so that both programs find the same tokens."""
    sides = [(task / f"{split}.{style}.txt").read_text().splitlines() for style in task.name.split("-to-")]
    tokens = [[re.findall(r"\w+|\S", line) for line in pair] for pair in zip(*sides, strict=True)]
    return [(" ".join(a), " ".join(b)) for a, b in tokens if max(len(a), len(b)) <= LONGEST]


def write_pairs(pattern: Path, pairs: Pairs) -> None:
    pattern.parent.mkdir(parents=True, exist_ok=True)
    for side, style in enumerate("ab"):
        Path(str(pattern).format(style)).write_text("".join(pair[side] + "\n" for pair in pairs))


class Joey:
    def __init__(self, folder: Path, train: Pairs, dev: Pairs) -> None:
        write_pairs(folder / "train.{}", train)
        write_pairs(folder / "dev.{}", dev)
        side = {"level": "word", "lowercase": False, "voc_min_freq": 1}
        layers = {"type": "recurrent", "rnn_type": "lstm", "num_layers": 2, "dropout": 0.3}
        layers["embeddings"] = {"embedding_dim": WIDTH}
        decoder = {"hidden_size": WIDTH, "hidden_dropout": 0.3, "attention": "luong", "input_feeding": True}
        settings = {
            "name": "atts2s",
            "model_dir": str(folder),
            "use_cuda": False,
            "data": {
                "train": str(folder / "train"),
                "dev": str(folder / "dev"),
                "src": {"lang": "a", **side},
                "trg": {"lang": "b", **side},
            },
            "training": {"batch_size": BATCH},
            "testing": {},
            "model": {
                "encoder": {**layers, "hidden_size": WIDTH // 2, "bidirectional": True},
                "decoder": {**layers, **decoder, "init_hidden": "bridge"},
            },
        }
        self.model, self.train, self.dev, _ = prepare(parse_global_args(copy.deepcopy(settings)), 0, "train")

    def batches(self, data: Any, size: int, shuffle: bool) -> Any:
        return data.make_iter(size, shuffle=shuffle, pad_index=self.model.pad_index, eos_index=self.model.eos_index)

    def training_speed(self, shuffle: bool) -> float:
        """Target tokens a second, in the steps that JoeyNMT's trainer takes."""
        optimizer = torch.optim.SGD(self.model.parameters(), lr=1.0)
        self.model.train()
        warm_up, tokens, began = 3, 0, 0.0
        for step, batch in enumerate(itertools.islice(self.batches(self.train, BATCH, shuffle), warm_up + 25)):
            if step == warm_up:
                tokens, began = 0, time.perf_counter()
            batch.sort_by_src_length()
            (self.model(return_type="loss", **vars(batch))[0] / batch.nseqs).backward()
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
            optimizer.step()
            self.model.zero_grad()
            tokens += batch.ntokens
        return tokens / (time.perf_counter() - began)

    def load(self, stage: Path) -> None:
        """Takes restyle's weights, with the rows of its vocabularies in JoeyNMT's order."""
        vocabulary = json.loads((stage / "agent.json").read_text())["vocabulary"]
        reserved = {"<unk>": 0, "<pad>": 0, "<s>": 1, "</s>": 2}
        weights = {}
        for name, weight in load_file(stage / "weights.safetensors").items():
            layer, rest = name.split(".", 1)
            if layer in ("source", "target", "output"):
                ours = {token[1:]: row for row, token in enumerate(vocabulary["source" if layer == "source" else "target"])}
                theirs = self.model.src_vocab if layer == "source" else self.model.trg_vocab
                tokens = theirs.arrays_to_sentences([[i] for i in range(len(theirs))], False, False)
                weight = weight[[reserved[t] if t in reserved else ours[t] for (t,) in tokens]]
            weights[f"{RENAMED[layer]}.{rest}"] = weight
        self.model.load_state_dict(weights)

    def decode(self, beam: int, size: int) -> tuple[list[str], float]:
        self.model.eval()
        outputs, began = [], time.perf_counter()
        for batch in self.batches(self.dev, size, False):
            order = batch.sort_by_src_length()
            limit = 2 * (int(batch.src_length.max()) + 4)  # restyle's
            options = {"generate_unk": False, "autocast": {"device_type": "cpu", "enabled": False}}
            ids = search(self.model, batch, limit, beam, 1.0, **options)[0][order]
            outputs += self.model.trg_vocab.arrays_to_sentences(ids)
        return [" ".join(t for t in tokens if t != "</s>") for tokens in outputs], time.perf_counter() - began


def train_restyle(folder: Path, name: str, settings: dict[str, object]) -> Path:
    settings = {"data.dev_share": 0, "data.test_share": 0, "precision": "fp32", "device": "cpu", **settings}
    restyle("train", "-c", "atts2s", "--data", folder / "corpus", "-o", folder / name, *assignments(settings))
    return next((folder / name).glob("stages/agent*"))


def in_like_lengths(pairs: Pairs) -> Pairs:
    """An order in which JoeyNMT, which does not group by length, pads as little as restyle."""
    ordered = sorted(pairs, key=lambda pair: max(len(side.split()) for side in pair))
    batches = [ordered[i : i + BATCH] for i in range(len(ordered) % BATCH, len(ordered), BATCH)]
    random.Random(1).shuffle(batches)
    return [*itertools.chain(*batches), *ordered[: len(ordered) % BATCH]]


def main() -> None:
    task, rounds = Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 3
    logging.disable(logging.WARNING)
    torch.set_num_threads(THREADS)
    train = in_like_lengths(read_pairs(task, "train"))
    dev = sorted(read_pairs(task, "dev"), key=lambda pair: len(pair[0].split()))
    text = "".join(source + "\n" for source, _ in dev)
    speeds: dict[str, list[tuple[float, float]]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_pairs(folder / "corpus" / "a-to-b" / "train.{}.txt", train)
        joey = Joey(folder / "joey", train, dev)
        for turn in range(rounds):
            ours = progress(train_restyle(folder, f"round{turn}", {"train.steps": 100}))[-1]["per_second"]
            speeds.setdefault("training", []).append((ours, joey.training_speed(shuffle=True)))
            speeds.setdefault("training, sorted for JoeyNMT", []).append((ours, joey.training_speed(shuffle=False)))

        # Long enough that outputs end where sentences do.
        stage = train_restyle(folder, "trained", {"precision": "auto", "train.steps": 900, "train.schedule": "linear"})
        joey.load(stage)
        for _, beam in itertools.product(range(rounds), (1, 5)):
            command = ["transfer", folder / "trained", "--to=b", "--device=cpu", f"--beam={beam}"]
            timed, idle = restyle(*command, stdin=text), restyle(*command).seconds
            outputs, seconds = min((joey.decode(beam, size) for size in (32, 128)), key=lambda result: result[1])
            row = (len(timed.output.split()) / (timed.seconds - idle), len(" ".join(outputs).split()) / seconds)
            speeds.setdefault(f"decoding, beam {beam}", []).append(row)
            if beam == 1:
                # JoeyNMT's limit on length is its batch's, so it may carry a loop on for longer.
                agreement = mean(b.startswith(a) for a, b in zip(timed.output.splitlines(), outputs, strict=True))
        parameters = json.loads((stage / "result.json").read_text())["parameters"]

    print(f"{parameters:,} parameters, {THREADS} threads; {agreement:.1%} of {len(dev)} greedy outputs are the same\n")
    table: list[list[object]] = [["target words a second", "restyle", "JoeyNMT", "ratio", "range"]]
    for name, pairs in speeds.items():
        ratios = [a / b for a, b in pairs]
        medians = [f"{median(side):,.0f}" for side in zip(*pairs, strict=True)]
        table.append([name, *medians, median(ratios), f"{min(ratios):.2f} to {max(ratios):.2f}"])
    print_table(*table)


if __name__ == "__main__":
    main()
