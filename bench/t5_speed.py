"""Decodes greedily with one fine-tuned T5 in restyle, CTranslate2 and Transformers. The peers get its adapter, merged."""

import json
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import ctranslate2
import torch
from common import assignments, restyle, task_corpus, timed
from ctranslate2_peer import BATCH, LONGEST, rewriter
from huggingface_hub.constants import HF_HUB_CACHE
from interfaces import Rewrite, interfaces, race_cold, race_rewriting
from peft import AutoPeftModelForSeq2SeqLM
from race import THREADS, Row
from sacrebleu import corpus_bleu
from transformers import AutoTokenizer

BASE, SYSTEM, LINES = "google/flan-t5-small", "final", 192


def convert(folder: Path, prompt: str) -> Rewrite:
    """Writes the model for CTranslate2, and gives Transformers' own way to rewrite."""
    tokenizer, model = AutoTokenizer.from_pretrained(BASE), AutoPeftModelForSeq2SeqLM.from_pretrained(folder / "adapter")
    model = model.merge_and_unload().eval()
    model.save_pretrained(folder / "merged")
    tokenizer.save_pretrained(folder / "merged")
    ctranslate2.converters.TransformersConverter(str(folder / "merged")).convert(str(folder / "converted"), force=True)

    def rewrite(lines: list[str]) -> list[str]:
        outputs, ordered = dict[str, str](), sorted(set(lines), key=len)
        for start in range(0, len(ordered), BATCH):
            chosen = ordered[start : start + BATCH]
            batch = tokenizer([prompt + line for line in chosen], return_tensors="pt", padding=True)
            with torch.inference_mode():
                written = model.generate(**batch, max_new_tokens=min(LONGEST, 2 * batch.input_ids.shape[1]))
            outputs |= dict(zip(chosen, tokenizer.batch_decode(written, True, False), strict=True))
        return [outputs[line] for line in lines]

    return rewrite


def rows(task: Path, folder: Path) -> Iterator[Row]:
    source, style = task.name.split("-to-")
    lines, references = ((task / f"test.{side}.txt").read_text().splitlines()[:LINES] for side in (source, style))
    settings = {
        "pretrained": BASE,
        "partner.enabled": "false",
        "data.unit": "paragraph",
        "train.steps": 150,
        "train.validate_every": 150,
    }
    run = folder / "run"
    restyle("train", "--data", task_corpus(task, folder), "-c", "t5", "-c", "quick", *assignments(settings), "-o", run)
    shutil.rmtree(folder / "adapter", ignore_errors=True)
    restyle("export", run, "--to", style, "-o", folder / "adapter")
    prompt = json.loads((folder / "adapter" / "restyle.json").read_text())["prompt"]
    transformers = convert(folder, prompt)
    for ours, theirs in (("fp32", "float32"), ("int8", "int8")):
        with interfaces(run, style, SYSTEM, {"beam": 1, "precision": ours}, Path(HF_HUB_CACHE)) as own:
            programs = own | {"CTranslate2": rewriter(folder, prompt, theirs, 1, THREADS)}
            yield from race_rewriting(programs, lines, True, f"decoding T5, {ours}", 2)
            programs["CTranslate2, a worker a core"] = rewriter(folder, prompt, theirs, THREADS, 1)
            batched = race_rewriting(programs, lines, False, f"decoding T5, {ours}", 1.2)
            scores = [corpus_bleu(programs[name](lines), [references]).score for name in ("Go", batched[-1].peer)]
            batched[-1].note += "; BLEU {:.2f} and {:.2f}".format(*scores)
            yield from batched
            if ours == "fp32":
                yield from race_rewriting({"Go": own["Go"], "Transformers": transformers}, lines, False, "decoding T5, fp32", 3)
    for chosen in (lines[:1], lines):
        text = "".join(line + "\n" for line in chosen)
        command = partial(restyle, "transfer", run, "--to", style, "--beam=1", "--device=cpu", stdin=text)
        peer = partial(timed, sys.executable, Path(__file__).with_name("ctranslate2_peer.py"), folder, prompt, stdin=text)
        yield from race_cold(
            "T5", "a line" if len(chosen) == 1 else f"{LINES} lines", command, "CTranslate2", peer, len(chosen) == 1
        )
