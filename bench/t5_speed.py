"""Decodes with one fine-tuned T5 in restyle, CTranslate2 and Transformers, side by side, and checks that they agree.

The peers get the run's adapter, exported and merged into its base. Every program is warm, takes text and gives text,
and searches greedily. The rounds take turns, and each figure is the median of them.
"""

import argparse
import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import ctranslate2
import torch
from common import RESTYLE, print_table, restyle
from peft import AutoPeftModelForSeq2SeqLM
from sacrebleu import corpus_bleu
from transformers import AutoTokenizer

Rewrite = Callable[[list[str]], list[str]]
THREADS = len(os.sched_getaffinity(0))
LONGEST, BATCH = 256, 64


def converse(*command: object) -> Rewrite:
    """Keeps one restyle transfer open, and talks to it through its pipes."""
    process = subprocess.Popen([RESTYLE, *map(str, command)], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def rewrite(lines: list[str]) -> list[str]:
        assert process.stdin and process.stdout
        writer = threading.Thread(target=print, args=["\n".join(lines)], kwargs={"file": process.stdin, "flush": True})
        writer.start()
        return [process.stdout.readline().rstrip("\n") for _ in lines]

    return rewrite


class Peers:
    def __init__(self, adapter: Path) -> None:
        notes = json.loads((adapter / "restyle.json").read_text())
        self.prompt, self.folder = notes["prompt"], adapter.parent
        self.tokenizer = AutoTokenizer.from_pretrained(notes["pretrained"]["name"])
        self.model = AutoPeftModelForSeq2SeqLM.from_pretrained(adapter).merge_and_unload().eval()
        self.model.save_pretrained(self.folder / "merged")
        self.tokenizer.save_pretrained(self.folder / "merged")
        ctranslate2.converters.TransformersConverter(str(self.folder / "merged")).convert(str(self.folder / "converted"))

    def spell(self, ids: list[list[int]]) -> list[str]:
        return self.tokenizer.batch_decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False)

    def transformers(self, lines: list[str]) -> list[str]:
        outputs, ordered = {}, sorted(set(lines), key=len)
        for start in range(0, len(ordered), BATCH):
            chosen = ordered[start : start + BATCH]
            batch = self.tokenizer([self.prompt + line for line in chosen], return_tensors="pt", padding=True)
            with torch.inference_mode():
                written = self.model.generate(**batch, max_new_tokens=min(LONGEST, 2 * batch.input_ids.shape[1]))
            outputs |= dict(zip(chosen, self.spell(written.tolist()), strict=True))
        return [outputs[line] for line in lines]

    def ctranslate2(self, precision: str, workers: int) -> Rewrite:
        translator = ctranslate2.Translator(
            str(self.folder / "converted"), compute_type=precision, inter_threads=workers, intra_threads=THREADS // workers
        )

        def rewrite(lines: list[str]) -> list[str]:
            sources = map(self.tokenizer.convert_ids_to_tokens, self.tokenizer([self.prompt + line for line in lines]).input_ids)
            results = translator.translate_batch(list(sources), beam_size=1, max_batch_size=BATCH, max_decoding_length=LONGEST)
            return self.spell([self.tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in results])

        return rewrite


def race(programs: dict[str, Rewrite], calls: list[list[str]], rounds: int) -> tuple[dict[str, float], dict[str, list[str]]]:
    """Gives each program's milliseconds a line, and its outputs."""
    times: dict[str, list[float]] = {name: [] for name in programs}
    outputs = {}
    for rewrite in programs.values():
        rewrite(calls[0][:BATCH])
    for _ in range(rounds):
        for name, rewrite in programs.items():
            time.sleep(0.3)  # until the last program's threads stop spinning
            began = time.perf_counter()
            outputs[name] = [line for lines in calls for line in rewrite(lines)]
            times[name].append(1000 * (time.perf_counter() - began) / len(outputs[name]))
    return {name: median(own) for name, own in times.items()}, outputs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("style")
    parser.add_argument("source", type=Path, help="lines to rewrite")
    parser.add_argument("reference", type=Path)
    parser.add_argument("--system", default="semi", help="a single T5 agent")
    parser.add_argument("--singly", type=int, default=40, help="how many lines to send one at a time")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-transformers", action="store_true", help="leave out the slowest peer")
    arguments = parser.parse_args()
    lines, references = arguments.source.read_text().splitlines(), arguments.reference.read_text().splitlines()
    task = [arguments.run, "--to", arguments.style, "--system", arguments.system]
    greedy = ["transfer", *task, "--beam=1", "--strength=0", f"--threads={THREADS}"]
    with tempfile.TemporaryDirectory() as folder:
        restyle("export", *task, "-o", Path(folder) / "adapter")
        peers, rows = Peers(Path(folder) / "adapter"), list[list[object]]()
        for ours, theirs in (("fp32", "float32"), ("int8", "int8")):
            programs = {"restyle": converse(*greedy, f"--precision={ours}"), "CTranslate2": peers.ctranslate2(theirs, 1)}
            plain = {"restyle, no drafts": converse(*greedy, f"--precision={ours}", "--set=decode.drafts=false")}
            batched = {"CTranslate2, a worker a core": peers.ctranslate2(theirs, THREADS)}
            if ours == "fp32" and not arguments.no_transformers:
                batched["Transformers"] = peers.transformers
            singly = [[line] for line in lines[:: max(1, len(lines) // arguments.singly)]]
            for way, calls, more in (("one at a time", singly, plain), ("in batches", [lines], batched)):
                times, outputs = race(programs | more, calls, arguments.rounds)
                for name, written in outputs.items():
                    same = f"{sum(map(str.__eq__, written, outputs['restyle']))} of {len(written)}"
                    bleu = corpus_bleu(written, [references], force=True).score if len(calls) == 1 else ""
                    rows.append([way, ours, name, times[name], times[name] / times["restyle"], same, bleu])
    print_table(["lines", "precision", "program", "ms a line", "times restyle's", "equal to restyle's", "BLEU"], *rows)


if __name__ == "__main__":
    main()
