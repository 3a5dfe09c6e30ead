"""Trains the default on two unpaired styles, and scores its test outputs with judges from outside restyle.

Accuracy is by scikit-learn's logistic regression on the words and word pairs of the corpus's judge/ text. BLEU is
sacreBLEU's, lower-cased and not, with both directions pooled. Perplexity is GPT-2's, through Transformers.
Other options go to restyle train.
"""

import argparse
import math
import random
from pathlib import Path

from common import print_table, restyle
from sacrebleu import corpus_bleu
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from transformers import AutoModelForCausalLM, AutoTokenizer

SHOWN = 50


def read(path: Path) -> list[str]:
    return [line.strip() for line in path.read_text().splitlines()]


class GPT2:
    def __init__(self) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained("openai-community/gpt2")
        self.model = AutoModelForCausalLM.from_pretrained("openai-community/gpt2").eval().requires_grad_(False)
        self.tokenizer.pad_token = self.tokenizer.eos_token

    def perplexity(self, lines: list[str]) -> float:
        """Of all the lines' tokens together. Each line is read as it is written, after an end-of-text mark."""
        total, count, lines = 0.0, 0, sorted(lines, key=len)
        for start in range(0, len(lines), 32):
            texts = [self.tokenizer.eos_token + line for line in lines[start : start + 32]]
            batch = self.tokenizer(texts, return_tensors="pt", padding=True)
            picked = self.model(**batch).logits[:, :-1].log_softmax(2).gather(2, batch.input_ids[:, 1:, None])[..., 0]
            total, count = (
                total + float((picked * batch.attention_mask[:, 1:]).sum()),
                count + int(batch.attention_mask[:, 1:].sum()),
            )
        return math.exp(-total / count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("run", type=Path)
    parser.add_argument("--published", type=Path, help="a folder of other systems' outputs, as SYSTEM.FROM-to-TO.txt")
    parser.add_argument("--systems", nargs="*", default=["Template", "DualRL"], help="which of them to score")
    arguments, options = parser.parse_known_args()
    corpus, styles = arguments.corpus, sorted(path.stem for path in arguments.corpus.glob("*.txt"))
    trained = restyle("train", "--data", corpus, "-o", arguments.run, *options)
    print(f"{trained.output}\nTrained in {trained.seconds:.0f} s and {trained.peak_mb:,.0f} MB.\n")

    outputs: dict[str, list[str]] = {"copying": []}
    targets: list[str] = []
    references: list[list[str]] = []  # for each line
    for source, target in (styles, styles[::-1]):
        task = corpus / f"{source}-to-{target}"
        lines = read(task / f"test.{source}.txt")
        outputs["copying"] += lines
        targets += [target] * len(lines)
        references += map(list, zip(*map(read, sorted(task.glob(f"test.{target}*.txt"))), strict=True))
        for system in arguments.systems if arguments.published else []:
            outputs.setdefault(system, []).extend(read(arguments.published / f"{system}.{task.name}.txt"))
        done = restyle("transfer", arguments.run, "--to", target, task / f"test.{source}.txt")
        outputs.setdefault("restyle", []).extend(done.output.splitlines())

    judged = [(line, style) for style in styles for line in read(corpus / "judge" / f"{style}.txt")]
    judge = make_pipeline(CountVectorizer(ngram_range=(1, 2), token_pattern=r"\S+"), LogisticRegression(max_iter=1000))
    judge.fit(*zip(*judged, strict=True))
    gpt2, streams = GPT2(), list(zip(*references, strict=True))
    rows: list[list[object]] = [["system", "accuracy", "BLEU", "BLEU with case", "GPT-2 perplexity"]]
    for system, lines in outputs.items():
        bleus = [f"{corpus_bleu(lines, streams, lowercase=lower, force=True).score:.1f}" for lower in (True, False)]
        rows.append([system, f"{100 * judge.score(lines, targets):.1f}", *bleus, f"{gpt2.perplexity(lines):.0f}"])
    print_table(*rows)
    for i in random.Random(1).sample(range(len(targets)), SHOWN):
        print(f"| {outputs['copying'][i]} | {outputs['restyle'][i]} |")


if __name__ == "__main__":
    main()
