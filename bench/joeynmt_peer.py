"""Decodes with a JoeyNMT model, with no more imported than it needs.

Usage: joeynmt_peer.py MODEL < LINES      greedily
"""

import sys
from typing import Any

import torch
from joeynmt.batch import Batch
from joeynmt.search import search

CPU = torch.device("cpu")


def rewrite(model: Any, beam: int, size: int, lines: list[str]) -> list[str]:
    outputs, ordered = {}, sorted(set(lines), key=lambda line: -len(line.split()))
    for start in range(0, len(ordered), size):
        chosen = ordered[start : start + size]
        ids, lengths, _ = model.src_vocab.sentences_to_ids([line.split() for line in chosen], bos=False, eos=True)
        batch = Batch(
            torch.tensor(ids),
            torch.tensor(lengths),
            None,
            None,
            None,
            torch.arange(len(ids)),
            CPU,
            model.pad_index,
            model.eos_index,
            False,
        )
        limit = 2 * (lengths[0] + 4)  # restyle's
        written = search(model, batch, limit, beam, 1.0, generate_unk=False, autocast={"device_type": "cpu", "enabled": False})[0]
        for line, tokens in zip(chosen, model.trg_vocab.arrays_to_sentences(written), strict=True):
            outputs[line] = " ".join(token for token in tokens if token != "</s>")
    return [outputs[line] for line in lines]


if __name__ == "__main__":
    print(*rewrite(torch.load(sys.argv[1], weights_only=False), 1, 128, sys.stdin.read().splitlines()), sep="\n")
