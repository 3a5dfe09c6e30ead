"""The aligner's F1 on whole Bible versions with verses dropped and merged, and its time on two books.

Usage: aligner.py [BOOK_A.txt BOOK_B.txt]
"""

import json
import random
import sys
import tempfile
from pathlib import Path

from common import print_table, restyle

sys.path.append(str(Path(__file__).parent.parent / "scripts"))
from demo_corpus import PSALMS, Version, download

SOURCE, TARGETS = "asv", ["web", "darby", "ylt", "bbe"]
DROPPED, MERGED = 0.1, 0.05  # of each version's verses, independently


def damage(version: Version, verses: list[int], path: Path, seed: int) -> list[set[int]]:
    """Writes the version with a line for each verse or two, and returns each line's verses."""
    chance = random.Random(seed)
    lines: list[list[int]] = []
    for verse in verses:
        if chance.random() < DROPPED:
            continue
        if lines and len(lines[-1]) == 1 and chance.random() < MERGED:
            lines[-1].append(verse)
        else:
            lines.append([verse])
    path.write_text("".join(" ".join(version[verse] for verse in line) + "\n" for line in lines))
    return [set(line) for line in lines]


def true_links(a: list[set[int]], b: list[set[int]]) -> set[tuple[int, int]]:
    line_in_b = {verse: j for j, line in enumerate(b, 1) for verse in line}
    return {(i, line_in_b[verse]) for i, line in enumerate(a, 1) for verse in line if verse in line_in_b}


def main() -> None:
    rows: list[list[object]] = [["versions", "lines", "precision", "recall", "F1", "seconds"]]
    with tempfile.TemporaryDirectory() as folder:
        versions, a, b = download(Path(folder), [SOURCE, *TARGETS]), Path(folder, "a.txt"), Path(folder, "b.txt")
        for target in TARGETS:
            # Versions number the psalms' verses differently, so there the truth is not known.
            verses = sorted(v for v in versions[SOURCE].keys() & versions[target].keys() if v // 1_000_000 != PSALMS)
            lines = damage(versions[SOURCE], verses, a, 1)
            wanted = true_links(lines, damage(versions[target], verses, b, 2))
            timed = restyle("align", a, b, "--json")
            pairs = [json.loads(line)["lines"] for line in timed.output.splitlines()]
            found = {(i, j) for first, second in pairs for i in first for j in second}
            right = len(found & wanted)
            figures = right / len(found), right / len(wanted), 2 * right / (len(found) + len(wanted))
            rows.append([f"{SOURCE}, {target}", len(lines), *(f"{figure:.3f}" for figure in figures), timed.seconds])
    print_table(*rows)
    if books := sys.argv[1:]:
        timed = restyle("align", *books)
        print(f"{' and '.join(books)}: {len(timed.output.splitlines()) - 1:,} pairs in {timed.seconds:.2f} s")


if __name__ == "__main__":
    main()
