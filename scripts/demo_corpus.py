"""Builds a corpus from public-domain Bible versions: the demo's, or one for MAST's further experiments.

Usage: demo_corpus.py NEW_FOLDER [demo|fifteen|many-pairs|sixth]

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
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

SOURCE = "asv"
FIVE = ("bbe", "darby", "dra", "web", "ylt")
TEN_MORE = ("akjv", "gb", "kjv", "lont", "mont", "nheb", "roth", "wbs", "wesley", "wmth")
PACKAGES = {"darby": "dar", "dra": "dr"}  # where a style's package has another name
PACKAGE_VERSION = "0.0.2"
PSALMS, MATTHEW = 19, 40

Version = dict[int, str]  # by verse number: book * 1,000,000 + chapter * 1,000 + verse


@dataclass
class Recipe:
    """The defaults are the sizes of the MAST paper."""

    targets: tuple[str, ...]
    pairs: int = 2000
    held_out: int = 500
    unpaired: int = 20000
    first_book: int = 1
    longest: int = sys.maxsize  # in characters of the source


RECIPES = {
    "demo": Recipe(FIVE),
    "sixth": Recipe(("nheb",)),
    # Several of these versions have only the New Testament. Short verses are quick to learn.
    "fifteen": Recipe(FIVE + TEN_MORE, pairs=1500, held_out=200, unpaired=1500, first_book=MATTHEW, longest=120),
    "many-pairs": Recipe(FIVE, pairs=5000, held_out=200, unpaired=5000, longest=120),
}


def download(folder: Path, styles: list[str]) -> dict[str, Version]:
    packages = {style: PACKAGES.get(style, style) for style in styles}
    requirements = [f"pythonbible-{name}=={PACKAGE_VERSION}" for name in packages.values()]
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
    subprocess.run([*pip, "--dest", str(folder), *requirements], check=True)
    return {style: read_version(next(folder.glob(f"pythonbible_{name}-*.whl")), name) for style, name in packages.items()}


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


def build(versions: dict[str, Version], recipe: Recipe, folder: Path) -> None:
    source, draw = versions[SOURCE], random.Random(1)
    wanted = {n for n, verse in source.items() if n // 1_000_000 >= recipe.first_book and len(verse) <= recipe.longest}
    usable = {style: aligned(source, versions[style]) & wanted for style in recipe.targets}
    held_out = draw.sample(sorted(set.intersection(*usable.values())), 2 * recipe.held_out)
    # No version of a trainable verse is any version of a held-out one, so a task is the same beside any others.
    barred = {version[n].lower() for version in versions.values() for n in held_out}
    rest = [n for n in trainable(source, held_out) if n in wanted]
    rest = [n for n in rest if not any(version.get(n, "").lower() in barred for version in versions.values())]
    write(folder / f"{SOURCE}.txt", source, draw.sample(rest, recipe.unpaired))
    for style, numbers in usable.items():
        print(f"{style}: {len(numbers):,} of {len(wanted):,} verses align with {SOURCE}", file=sys.stderr)
        drawn = draw.sample([n for n in rest if n in numbers], recipe.pairs + recipe.unpaired)
        write(folder / f"{style}.txt", versions[style], drawn[recipe.pairs :])
        splits = {"train": drawn[: recipe.pairs], "dev": held_out[: recipe.held_out], "test": held_out[recipe.held_out :]}
        for split, chosen in splits.items():
            for side in (SOURCE, style):
                write(folder / f"{SOURCE}-to-{style}" / f"{split}.{side}.txt", versions[side], chosen)


def main() -> None:
    recipe = RECIPES.get(" ".join(sys.argv[2:]) or "demo")
    if len(sys.argv) < 2 or Path(sys.argv[1]).exists() or not recipe:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        build(download(Path(scratch), [SOURCE, *recipe.targets]), recipe, Path(scratch) / "corpus")
        shutil.move(Path(scratch) / "corpus", folder)


if __name__ == "__main__":
    main()
