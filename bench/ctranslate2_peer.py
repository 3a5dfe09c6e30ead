"""T5 in CTranslate2, with no more imported than it needs.

Usage: ctranslate2_peer.py FOLDER PROMPT < LINES
"""

import sys
from collections.abc import Callable
from pathlib import Path

LONGEST, BATCH = 256, 64


def rewriter(
    folder: Path, prompt: str, precision: str = "float32", workers: int = 1, threads: int = 0
) -> Callable[[list[str]], list[str]]:
    import ctranslate2
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / "merged" / "tokenizer.json"))
    translator = ctranslate2.Translator(
        str(folder / "converted"), compute_type=precision, inter_threads=workers, intra_threads=threads
    )

    def rewrite(lines: list[str]) -> list[str]:
        sources = [tokenizer.encode(prompt + line).tokens for line in lines]
        results = translator.translate_batch(sources, beam_size=1, max_batch_size=BATCH, max_decoding_length=LONGEST)
        return [tokenizer.decode([tokenizer.token_to_id(token) for token in result.hypotheses[0]]) for result in results]

    return rewrite


if __name__ == "__main__":
    sys.modules.update(dict.fromkeys(["torch", "transformers"]))  # type: ignore[arg-type]  # its converters would import them
    print(*rewriter(Path(sys.argv[1]), sys.argv[2])(sys.stdin.read().splitlines()), sep="\n")
