"""Trains the systems of ST²'s Tables 3 and 5, prints their test scores beside the paper's, and draws its Figure 4."""

import argparse
import html
import json
import time
from pathlib import Path
from statistics import mean
from typing import Any

from common import Study, print_table, restyle

PRETRAINED: dict[str, object] = {"base.pretrain": "reconstruction"}
SYSTEMS: dict[str, tuple[str, dict[str, object]]] = {
    "Template": ("template", {}),
    "CrossAlign": ("crossalign", {}),
    "DeleteRetrieve": ("deleteretrieve", {}),
    "DualRL": ("dualrl", {}),
    "VAE": ("vae", {}),
    "ST²-CA": ("st2-crossalign", {}),
    "ST²-VAE": ("st2-vae", {}),
    "CA (pre.)": ("crossalign", PRETRAINED),
    "VAE (pre.)": ("vae", PRETRAINED),
    "ST²-CA (pre.)": ("st2-crossalign", PRETRAINED),
    "ST²-VAE (pre.)": ("st2-vae", PRETRAINED),
}
METRICS = {"B-ref": "bleu", "B-ori": "self_bleu", "PPL": "perplexity", "ACC": "accuracy", "joint": "joint"}
# B-ref, B-ori, PPL and ACC on its grouped corpora, then on its literature.
TABLE_3 = {
    "Template": ("81.7 / 88.8 / 5.3 / 42", "41.6 / 81.48 / 5.4 / 31"),
    "CrossAlign": ("2.7 / 2.2 / 1049.7 / 36", "2.2 / 2.1 / 1895.6 / 45"),
    "DeleteRetrieve": ("20.5 / 21.4 / 28.8 / 41", "35.9 / 41.6 / 63.3 / 33"),
    "DualRL": ("25.4 / 27.5 / 171.0 / 41", "4.1 / 3.9 / 1400.7 / 49"),
    "VAE": ("12.4 / 26.4 / 21.5 / 45", "13.5 / 16.3 / 8.5 / 49"),
    "ST²-CA": ("66.7 / 73.2 / 21.4 / 42", "6.3 / 6.8 / 54.8 / 65"),
    "ST²-VAE": ("14.7 / 13.9 / 10.9 / 71", "20.5 / 15.1 / 8.2 / 62"),
}
TABLE_5 = {
    "CA (pre.)": "70.4 / - / 12.2 / 32",
    "VAE (pre.)": "17.2 / - / 22.4 / 48",
    "ST²-CA (pre.)": "62.7 / - / 23.2 / 37",
    "ST²-VAE (pre.)": "13.6 / - / 10.9 / 66",
    "ST²-CA": "66.7 / - / 21.4 / 42",
    "ST²-VAE": "14.7 / - / 10.9 / 71",
}
FIGURE_4 = ["CA (pre.)", "ST²-CA", "VAE (pre.)", "ST²-VAE"]
# Each says that the first system of a pair is better than the second by a metric.
META = [("ST²-CA", "CrossAlign"), ("ST²-VAE", "VAE")]
OVER_PRETRAINING = [("ST²-CA", "CA (pre.)"), ("ST²-VAE", "VAE (pre.)")]
PRETRAINING = [("CA (pre.)", "CrossAlign"), ("VAE (pre.)", "VAE")]
CLAIMS = [
    ("meta-learning keeps more content", "self_bleu", META),
    ("meta-learning is more fluent", "perplexity", META),
    ("meta-learning moves more style", "accuracy", META),
    ("pretraining keeps more content", "self_bleu", PRETRAINING),
    ("pretraining is more fluent", "perplexity", PRETRAINING),
    ("meta-learning moves more style than pretraining", "accuracy", OVER_PRETRAINING),
    ("meta-learning parts the style space more than pretraining", "style", OVER_PRETRAINING),
]

Scores = dict[str, Any]  # by metric


def corpus_of(style: str, reported: list[Path]) -> str:
    return style.rpartition("/")[0] or reported[0].name


def measure(study: Study, reported: list[Path], others: list[Path]) -> dict[str, dict[str, Scores]]:
    """For each corpus and system, the means over the corpus's tasks, and its spaces if it has any."""
    results: dict[str, dict[str, Scores]] = {corpus.name: {} for corpus in reported}
    for system, (preset, settings) in SYSTEMS.items():
        more = [f"--data={corpus}" for corpus in reported[1:]]
        if settings or preset.startswith("st2"):
            more += [f"--base-data={corpus}" for corpus in others]
        run = study.train(preset + "-pretrained" * bool(settings), reported[0], preset, settings, *more)
        rows = json.loads(restyle("eval", run, "--json", "--lowercase").output)["tasks"]
        for corpus, systems in results.items():
            for name, kind in (("copying", "copy"), (system, "final")):
                own = [row for row in rows if row["system"] == kind and corpus_of(row["to"], reported) == corpus]
                values = {key: [row[key] for row in own] for key in (*METRICS.values(), "judge_accuracy")}
                systems[name] = {key: None if None in each or not each else mean(each) for key, each in values.items()}
        for path in sorted(run.glob("stages/spaces*/spaces.json")):
            spaces = json.loads(path.read_text())
            scores = results[corpus_of(spaces["styles"][0], reported)][system]
            scores |= {"spaces": spaces, "style": spaces["style"]["separation"], "content": spaces["content"]["separation"]}
    return results


def cells(scores: Scores, *keys: str) -> list[object]:
    return ["-" if scores[key] is None else f"{scores[key]:.1f}" for key in keys or METRICS.values()]


def draw_figure(systems: dict[str, Scores]) -> str:
    """A row for each system, with its content space on the left and its style space on the right."""
    side, gap = 200, 30
    size = f'viewBox="0 0 {2 * (side + gap)} {len(FIGURE_4) * (side + gap) + gap}"'
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">']
    parts.append('<rect width="100%" height="100%" fill="white"/>')
    for row, system in enumerate(FIGURE_4):
        spaces = systems[system]["spaces"]
        for column, name in enumerate(("content", "style")):
            points, left, top = spaces[name]["points"], gap // 2 + column * (side + gap), gap + row * (side + gap)
            low = [min(point[axis] for point in points) for axis in (0, 1)]
            scale = side / max(1e-9, *(point[axis] - low[axis] for point in points for axis in (0, 1)))
            parts.append(f'<text x="{left}" y="{top - 8}">{html.escape(system)}: {name}</text>')
            for (x, y), slot in sorted(zip(points, spaces["slots"], strict=True)):
                at = f'cx="{left + (x - low[0]) * scale:.0f}" cy="{top + (y - low[1]) * scale:.0f}"'
                parts.append(f'<circle {at} r="2" fill="{("#26c", "#d61")[slot]}"/>')
    return "".join(parts) + "</svg>\n"


def holds(systems: dict[str, Scores], metric: str, better: str, worse: str) -> str:
    a, b = systems[better][metric], systems[worse][metric]
    return "-" if a is None or b is None else "yes" if (a < b if metric == "perplexity" else a > b) else "no"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("size", choices=["small", "full", "smoke"])
    parser.add_argument("corpora", type=Path, nargs="+", help="folders to meta-train on (make's CORPORA)")
    parser.add_argument("--report", nargs="*", help="the names of those to fine-tune and score; all by default")
    arguments, began = parser.parse_args(), time.perf_counter()
    if unknown := set(arguments.report or []) - {corpus.name for corpus in arguments.corpora}:
        parser.error(f"--report names {', '.join(unknown)}, which is none of the corpora")
    reported = [corpus for corpus in arguments.corpora if not arguments.report or corpus.name in arguments.report]
    study = Study(arguments.folder, *[arguments.size] * (arguments.size != "full"))
    study.options.append("--set=decode.release=all")  # the models as the paper has them, with no edit undone
    results = measure(study, reported, [corpus for corpus in arguments.corpora if corpus not in reported])
    for corpus, systems in results.items():
        print(f"{corpus}, where the judge's own accuracy is {cells(systems['copying'], 'judge_accuracy')[0]}:\n")
        rows = [[name, *cells(systems[name]), *TABLE_3.get(name, ("", ""))] for name in ("copying", *TABLE_3)]
        print_table(["Table 3", *METRICS, "the paper, grouped", "the paper, literature"], *rows)
        print_table(["Table 5", *METRICS, "the paper, grouped"], *([n, *cells(systems[n]), row] for n, row in TABLE_5.items()))
        figure = arguments.folder / f"figure4-{corpus}.svg"
        figure.write_text(draw_figure(systems))
        print(f"Figure 4 is {figure}. The percentage of sentences whose nearest neighbour has their style:\n")
        print_table(["space", "content", "style"], *([name, *cells(systems[name], "content", "style")] for name in FIGURE_4))
    claims: list[list[object]] = [
        [claim, *(", ".join(holds(systems, metric, *pair) for pair in pairs) for systems in results.values())]
        for claim, metric, pairs in CLAIMS
    ]
    print_table(["claim (CrossAlign, VAE)", *results], *claims)
    print(f"{(time.perf_counter() - began) / 60:.0f} minutes")


if __name__ == "__main__":
    main()
