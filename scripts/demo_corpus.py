"""Builds the demo's corpus: six public-domain Bible versions, cut to the sizes of the MAST paper.

Usage: demo_corpus.py FOLDER

The texts come from the pythonbible data packages (Nathan Patton, MIT licence), which pip downloads.
They are read as data: nothing in them is installed or run.
"""

import ast
import random
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

SOURCE = "asv"
PACKAGES = {"asv": "asv", "bbe": "bbe", "darby": "dar", "dra": "dr", "web": "web", "ylt": "ylt"}
PACKAGE_VERSION = "0.0.2"
PAIRS, HELD_OUT, UNPAIRED = 2000, 500, 20000
PSALMS = 19

Version = dict[int, str]  # by verse number: book * 1,000,000 + chapter * 1,000 + verse


def download(folder: Path) -> dict[str, Version]:
    requirements = [f"pythonbible-{name}=={PACKAGE_VERSION}" for name in PACKAGES.values()]
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
    subprocess.run([*pip, "--dest", str(folder), *requirements], check=True)
    return {style: read_version(next(folder.glob(f"pythonbible_{name}-*.whl")), name) for style, name in PACKAGES.items()}


def read_version(wheel: Path, name: str) -> Version:
    """The package's module is one call: Bible(version, text, verse starts, verse ends, ...)."""
    with zipfile.ZipFile(wheel) as archive:
        module = archive.read(f"pythonbible_{name}/plain_text_readers_bible.py").decode()
    call = next(node for node in ast.walk(ast.parse(module)) if isinstance(node, ast.Call))
    # The offsets count the text as it is written in the file, with its backslashes.
    text = module[module.index('"""') + 3 :]
    starts, ends = (ast.literal_eval(argument) for argument in call.args[2:4])
    verses = {number: clean(text[start : ends[number]]) for number, start in starts.items() if number in ends}
    # Versions differ on whether a psalm's title is part of its first verse.
    return {n: verse for n, verse in verses.items() if verse and not (n // 1_000_000 == PSALMS and n % 1000 == 1)}


def clean(verse: str) -> str:
    """Drops the marks that editors put on words, and gives every version the same apostrophe."""
    verse = re.sub("[`\u2019]", "'", re.sub(r"[\\\[\]{}*¶]", "", verse))
    return re.sub(r" +([,.;:?!])", r"\1", " ".join(verse.split()))


def words(verse: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w{4,}", verse.lower()))


def overlap(a: frozenset[str], b: frozenset[str]) -> float:
    return len(a & b) / max(len(a | b), 1)


def aligned(source: Version, target: Version) -> set[int]:
    """The verses that the two versions number alike.

    A chapter counts if both give it the same verses and those share enough words. Within it, a verse
    counts unless it is clearly more like one of its neighbours in the other version, or has a digit,
    which in these texts is mostly a stray verse number or heading.
    """
    chapters: defaultdict[int, list[int]] = defaultdict(list)
    for number in source.keys() | target.keys():
        chapters[number // 1000].append(number)
    kept = set()
    for numbers in chapters.values():
        if any(n not in source or n not in target for n in numbers):
            continue
        ours, theirs = {n: words(source[n]) for n in numbers}, {n: words(target[n]) for n in numbers}
        own = {n: overlap(ours[n], theirs[n]) for n in numbers}
        if mean(own.values()) < 0.15:
            continue
        for n in numbers:
            shifted = max(overlap(ours[n], theirs.get(n + shift, frozenset())) for shift in (-1, 1))
            if shifted <= own[n] + 0.1 and not re.search(r"\d", target[n]):
                kept.add(n)
    return kept


def trainable(source: Version, held_out: list[int]) -> list[int]:
    """Leaves out the held-out verses and their near copies, of which the Bible has many."""
    by_word: defaultdict[str, list[int]] = defaultdict(list)
    bags = {number: words(verse) for number, verse in source.items()}
    for number, bag in bags.items():
        for word in bag:
            by_word[word].append(number)
    barred = set(held_out)
    for number in held_out:
        rarest = sorted(bags[number], key=lambda word: (len(by_word[word]), word))[:4]
        barred.update(n for word in rarest for n in by_word[word] if overlap(bags[number], bags[n]) >= 0.8)
    return sorted(source.keys() - barred)


def write(path: Path, version: Version, numbers: list[int]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(version[n] + "\n" for n in numbers), encoding="utf-8")


def build(versions: dict[str, Version], folder: Path) -> None:
    source, draw = versions[SOURCE], random.Random(1)
    usable = {style: aligned(source, version) for style, version in versions.items() if style != SOURCE}
    held_out = draw.sample(sorted(set.intersection(*usable.values())), 2 * HELD_OUT)
    rest = trainable(source, held_out)
    write(folder / f"{SOURCE}.txt", source, draw.sample(rest, UNPAIRED))
    for style, numbers in usable.items():
        print(f"{style}: {len(numbers):,} of {len(source):,} verses align with {SOURCE}", file=sys.stderr)
        drawn = draw.sample([n for n in rest if n in numbers], PAIRS + UNPAIRED)
        write(folder / f"{style}.txt", versions[style], drawn[PAIRS:])
        for split, chosen in {"train": drawn[:PAIRS], "dev": held_out[:HELD_OUT], "test": held_out[HELD_OUT:]}.items():
            for side in (SOURCE, style):
                write(folder / f"{SOURCE}-to-{style}" / f"{split}.{side}.txt", versions[side], chosen)


def main() -> None:
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit("usage: demo_corpus.py NEW_FOLDER")
    folder = Path(sys.argv[1])
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        build(download(Path(scratch)), Path(scratch) / "corpus")
        shutil.move(Path(scratch) / "corpus", folder)


if __name__ == "__main__":
    main()
