"""Writes sacrebleu.json: made-up sentences and sacreBLEU's scores for them. Needs sacrebleu."""

import json
import random
from pathlib import Path

from sacrebleu.metrics import BLEU, CHRF

PIECES_SPACED = (
    "the The cat sat on a mat MAT it's don't well-known 3.14 1,000 2-3 5. .5 a.b ... ., , . ! ? ; : ( ) [x] \"q\" "
    "&amp; &quot; &amp;lt; <skipped> e.g. U.S. $5 50% a/b a_b - -- café CAFÉ ΟΔΟΣ οδος İz 猫 が 座る 。 \u00a0 \x1f \t"
)
PIECES = PIECES_SPACED.split(" ")


def sentence(draw: random.Random, longest: int) -> list[str]:
    return [draw.choice(PIECES) + draw.choice([" ", " ", ""]) for _ in range(draw.randint(0, longest))]


def edited(draw: random.Random, pieces: list[str]) -> str:
    return "".join(piece if draw.random() < 0.8 else "".join(sentence(draw, 2)) for piece in pieces)


def case(references: list[list[str]], hypotheses: list[str]) -> dict[str, object]:
    scores = [
        {
            "lowercase": lowercase,
            "tokenizer": tokenizer,
            "bleu": BLEU(lowercase=lowercase, tokenize=tokenizer, force=True).corpus_score(hypotheses, references).score,
            "chrf": CHRF(lowercase=lowercase).corpus_score(hypotheses, references).score,
        }
        for lowercase in (False, True)
        for tokenizer in ("13a", "none", "char")
    ]
    return {"hypotheses": hypotheses, "references": references, "scores": scores}


def main() -> None:
    draw = random.Random(1)
    cases = [
        case([["a b c d e"]], [""]),
        case([["two words", "and more"]], ["two words", "and more"]),
        case([["", "a b c d e"]], ["x y", "a b c d e"]),
        case([["a b c d e f"]], ["a c e b d f"]),
        case([["a b c d"], ["a b c d e f"]], ["a b c d e"]),
    ]
    for number in range(30):
        sentences = [sentence(draw, 4 if number % 5 == 0 else 18) for _ in range(4)]
        versions = [[edited(draw, pieces) for pieces in sentences] for _ in range(2 + number % 3)]
        cases.append(case(versions[1:], versions[0]))
    lines = ",\n".join(json.dumps(c, ensure_ascii=False) for c in cases)
    Path(__file__).with_name("sacrebleu.json").write_text(f"[\n{lines}\n]\n", encoding="utf-8")


if __name__ == "__main__":
    main()
