"""AttS2S at the paper's size in restyle and in JoeyNMT, in fp32 on the CPU.

Both get the same tokens, batches of 32 sentences, SGD and threads. Both decode with the same weights, which restyle trains.
"""

import copy
import itertools
import json
import logging
import random
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import joeynmt_peer
import torch
from common import assignments, progress, restyle, timed
from interfaces import interfaces, race_cold, race_rewriting
from joeynmt.config import parse_global_args
from joeynmt.prediction import prepare
from race import Row, race, rows_of
from safetensors.torch import load_file

WIDTH, BATCH, LONGEST, LINES = 500, 32, 50, 256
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
        self.model, self.train, _, _ = prepare(parse_global_args(copy.deepcopy(settings)), 0, "train")

    def training_speed(self, shuffle: bool) -> float:
        """Target tokens a second, in the steps that JoeyNMT's trainer takes."""
        optimizer = torch.optim.SGD(self.model.parameters(), lr=1.0)
        self.model.train()
        warm_up, tokens, began = 3, 0, 0.0
        batches = self.train.make_iter(BATCH, shuffle=shuffle, pad_index=self.model.pad_index, eos_index=self.model.eos_index)
        for step, batch in enumerate(itertools.islice(batches, warm_up + 12)):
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


def train_restyle(folder: Path, name: str, settings: dict[str, object]) -> Path:
    settings = {
        "data.dev_share": 0,
        "data.test_share": 0,
        "data.unit": "paragraph",
        "precision": "fp32",
        "device": "cpu",
        **settings,
    }
    restyle("train", "-c", "atts2s", "--data", folder / "corpus", "-o", folder / name, *assignments(settings))
    return next((folder / name).glob("stages/agent*"))


def in_like_lengths(pairs: Pairs) -> Pairs:
    """An order in which JoeyNMT, which does not group by length, pads as little as restyle."""
    ordered = sorted(pairs, key=lambda pair: max(len(side.split()) for side in pair))
    batches = [ordered[i : i + BATCH] for i in range(len(ordered) % BATCH, len(ordered), BATCH)]
    random.Random(1).shuffle(batches)
    return [*itertools.chain(*batches), *ordered[: len(ordered) % BATCH]]


def rows(task: Path, folder: Path) -> Iterator[Row]:
    logging.disable(logging.WARNING)
    train, dev = in_like_lengths(read_pairs(task, "train")), read_pairs(task, "dev")
    write_pairs(folder / "corpus" / "a-to-b" / "train.{}.txt", train)
    joey = Joey(folder / "joey", train, dev)

    def training_speed() -> float:
        shutil.rmtree(folder / "timed", ignore_errors=True)
        return progress(train_restyle(folder, "timed", {"train.steps": 50}))[-1]["per_second"]

    speeds: dict[str, Callable[[], float]] = {
        "command": training_speed,
        "JoeyNMT": partial(joey.training_speed, True),
        "sorted": partial(joey.training_speed, False),
    }
    costs = {name: [1e6 / speed for speed in own] for name, own in race(speeds).items()}
    for size, peer in (("as it comes", "JoeyNMT"), ("sorted for the peer", "sorted")):
        yield from rows_of({"command": costs["command"], "JoeyNMT": costs[peer]}, "training AttS2S", size, "µs a word", 3)

    # Long enough that outputs end where sentences do.
    joey.load(train_restyle(folder, "trained", {"precision": "auto", "train.steps": 700, "train.schedule": "linear"}))
    model, lines = joey.model.eval(), [source for source, _ in dev[:LINES]]
    for beam in (1, 5):
        path = f"decoding AttS2S, {'greedy' if beam == 1 else f'beam {beam}'}"
        with interfaces(folder / "trained", "b", "final", {"beam": beam}) as own:
            programs = own | {"JoeyNMT": partial(joeynmt_peer.rewrite, model, beam, 32)}
            yield from race_rewriting(programs, lines, True, path, 3)
            programs["JoeyNMT, batches of 128"] = partial(joeynmt_peer.rewrite, model, beam, 128)
            yield from race_rewriting(programs, lines, False, path, 3)
    torch.save(model, folder / "joey.pt")
    for chosen in (lines[:1], lines):
        text = "".join(line + "\n" for line in chosen)
        command = partial(restyle, "transfer", folder / "trained", "--to=b", "--device=cpu", stdin=text)
        peer_command = partial(timed, sys.executable, joeynmt_peer.__file__, folder / "joey.pt", stdin=text)
        yield from race_cold(
            "AttS2S", "a line" if len(chosen) == 1 else f"{LINES} lines", command, "JoeyNMT", peer_command, len(chosen) == 1
        )
