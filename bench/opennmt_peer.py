"""onmt_translate for a model with copy attention, which that of OpenNMT-py 3.5.1 can neither load nor feed.

Usage: opennmt_peer.py CONFIG CHECKPOINT
"""

import sys
from functools import partial
from pathlib import Path

import torch
from onmt import inference_engine
from onmt.bin.translate import main

config, checkpoint = sys.argv[1:]
saved, renamed = torch.load(checkpoint), Path(checkpoint).with_name("renamed.pt")
saved["model"] |= {f"generator.{name}": weight for name, weight in saved["generator"].items()}
torch.save(saved | {"generator": {}}, renamed)
inference_engine.build_dynamic_dataset_iter = partial(inference_engine.build_dynamic_dataset_iter, copy=True)
sys.argv[1:] = [
    "-config",
    config,
    "-model",
    str(renamed),
    "-max_length",
    "100",
    "-batch_size",
    "1",
]  # in a batch, copies go astray once a sentence ends
main()
