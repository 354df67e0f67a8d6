"""The report's account of the trained systems."""

from collections.abc import Sequence
from functools import partial

from holoqa.paper.records import Record
from holoqa.paper.report import figures
from holoqa.paper.report.blocks import Plot, Section, Table, cell
from holoqa.paper.variants import VARIANTS

_METRICS = {"f1": "F1", "exact_match": "Exact match", "accuracy": "Accuracy", "mrr": "MRR"}
_TABLE_1 = {"baseline": ["78.23", "68.83"], "paper": ["76.28", "66.70"]}
_NOISE = (
    "The interval is a 95% paired bootstrap over questions. Seed noise is the 95% margin from the "
    "spread between seeds, pooled over the systems. A verdict needs a difference beyond both, and "
    "is not corrected for the number of rows."
)


def experiment_sections(budget: str, parts: Record) -> list[Section]:
    """Lay out the finished parts of one budget."""
    layouts = {"arms": _arms, "ablations": _ablations, "sentences": _sentences, "timing": _timing}
    return [layouts[part](result, f"{budget} budget") for part, result in parts.items()]


def _arms(result: Record, budget: str) -> Section:
    systems = result["systems"]
    header, rows = _scores("arms", result)
    table = Table(
        "Dev scores of the weights that did best on held-out training articles.",
        [*header, "Paper's F1", "Paper's exact match"],
        [[*row, *_TABLE_1.get(name, ["", ""])] for name, row in zip(systems, rows, strict=True)],
    )
    firsts = {name: system["runs"][0] for name, system in systems.items()}
    sizes = Table(
        "The passage encoder's input, and the weights outside the word vectors.",
        ["System", "Input width", "Parameters"],
        [[name, str(run["input_width"]), f"{run['parameters']:,}"] for name, run in firsts.items()],
    )
    counts = next(iter(firsts.values()))["vocabulary"]
    vocabulary = Table(
        "Rows that a stored table would need for the training and dev data; unknown words count "
        "as one word. Composing tokens on the fly needs only the first.",
        ["One row for each", "Rows", "The paper's"],
        [
            ["Word", f"{counts['words']:,}", "91,590"],
            ["Word, tag and entity type", f"{counts['triples']:,}", "158,454"],
            ["The same and dependency label", f"{counts['with_dep']:,}", ""],
        ],
    )
    tables = [table, _differences(result, ["f1", "exact_match"]), sizes, vocabulary]
    curves = Plot("Learning curves, one line for each seed.", partial(figures.curves, systems))
    return Section(f"Table 1, {budget}", result["used"], tables, [curves, *_plots(result, "f1")])


def _ablations(result: Record, budget: str) -> Section:
    header, rows = _scores("ablations", result)
    widths = [str(system["runs"][0]["input_width"]) for system in result["systems"].values()]
    table = Table(
        "Dev scores of the small reader.",
        [*header, "Input width"],
        [[*row, width] for row, width in zip(rows, widths, strict=True)],
    )
    tables = [table, _differences(result, ["f1"])]
    return Section(f"Ablations, {budget}", result["used"], tables, _plots(result, "f1"))


def _sentences(result: Record, budget: str) -> Section:
    run = next(iter(result["systems"].values()))["runs"][0]
    caption = (
        "Choosing the answer's sentence for {questions:,} dev questions. Guessing is right for "
        "{chance:.1f}%, and the first sentence for {first_sentence:.1f}%. MRR is the mean "
        "reciprocal rank, times 100."
    ).format_map(run)
    tables = [Table(caption, *_scores("sentences", result)), _differences(result, ["accuracy"])]
    title = f"Sentences as single vectors, {budget}"
    return Section(title, result["used"], tables, _plots(result, "accuracy"))


def _timing(result: Record, budget: str) -> Section:
    rows = []
    for precision, arms in result["steps"].items():
        baseline = arms["baseline"]
        for name, arm in arms.items():
            change = arm["seconds_per_epoch"] / baseline["seconds_per_epoch"] - 1
            rounds = zip(arm["seconds_by_round"], baseline["seconds_by_round"], strict=True)
            changes = [own / other - 1 for own, other in rounds]
            against = f"{change:+.1%} ({min(changes):+.1%} to {max(changes):+.1%})"
            rows.append(
                [
                    name,
                    precision,
                    cell(arm["seconds_per_epoch"], ",.0f", " s"),
                    "" if arm is baseline else against,
                    cell(arm["gflops"], ".0f"),
                    cell(arm["gflops"] / result["matrix_gflops"], ".0%"),
                ]
            )
    steps = Table(
        f"Training steps, taken in turn on {baseline['batches']} identical batches for "
        f"{result['rounds']} rounds after a warm-up, and scaled to an epoch. Only real tokens "
        f"count as work. The machine multiplies float32 matrices at {result['matrix_gflops']:.0f} "
        "GFLOP/s; bfloat16 can pass that.",
        ["System", "Precision", "Epoch", "Against baseline (range)", "GFLOP/s", "Of float32 rate"],
        rows,
    )
    stages = {
        "annotation": "Annotating, scaled from {percent_timed:.0f}% of the text",
        "all_tokens": "Compressing all {tokens:,} tokens",
        "distinct_tokens": "Compressing the {tokens:,} distinct ones: the paper's table",
    }
    preprocessing = Table(
        "Preprocessing of the training and dev data. The paper adds 22 minutes for compression.",
        ["Stage", "Time"],
        [
            [stage.format_map(result[key]), cell(result[key]["seconds"], unit=" s")]
            for key, stage in stages.items()
        ],
    )
    used = result["used"] | {"hardware": result["hardware"]}
    return Section(f"Timing, {budget}", used, [steps, preprocessing])


def _scores(part: str, result: Record) -> tuple[list[str], list[list[str]]]:
    """Return a header, and for each system its mean scores and its main score with each seed."""
    main, other = next(iter(result["systems"].values()))["mean"]
    header = ["System", "Input", _METRICS[main], "By seed", _METRICS[other]]
    return header, [
        [
            name,
            VARIANTS[part][name].description,
            cell(system["mean"][main], ".2f"),
            ", ".join(cell(run[main], ".2f") for run in system["runs"]),
            cell(system["mean"][other], ".2f"),
        ]
        for name, system in result["systems"].items()
    ]


def _differences(result: Record, metrics: Sequence[str]) -> Table:
    rows = [
        [
            "{name} - {against}".format_map(one),
            _METRICS[metric],
            cell(one["difference"], "+.2f"),
            "{:+.2f} to {:+.2f}".format(*one["interval"]),
            "unmeasured" if one["seed_margin"] is None else f"±{one['seed_margin']:.2f}",
            one["verdict"],
        ]
        for metric in metrics
        for one in result["differences"]
        if one["metric"] == metric
    ]
    header = ["Systems", "Metric", "Difference", "Interval", "Seed noise", "Verdict"]
    return Table(_NOISE, header, rows)


def _plots(result: Record, metric: str) -> list[Plot]:
    shown = [one for one in result["differences"] if one["metric"] == metric]
    draw = partial(figures.differences, shown, _METRICS[metric])
    caption = "Differences with their bootstrap intervals; grey is seed noise, where measured."
    return [Plot(caption, draw)] if shown else []
