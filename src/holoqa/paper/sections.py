"""The report's sections: tables and plots for the analyses and the trained systems."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from matplotlib.figure import Figure

from holoqa.paper import figures
from holoqa.paper.records import VARIANTS, Record

_PARTS = {"word": "word", "pos": "tag", "ent": "entity type"}

_METRICS = {"f1": "F1", "exact_match": "Exact match", "accuracy": "Accuracy", "mrr": "MRR"}
_TABLE_1 = {"baseline": ["78.23", "68.83"], "paper": ["76.28", "66.70"]}
_NOISE = (
    "The interval is a 95% paired bootstrap over questions. Seed noise is the 95% margin from the "
    "spread between seeds, pooled over the systems. A verdict needs a difference beyond both, and "
    "is not corrected for the number of rows."
)


@dataclass(frozen=True)
class Table:
    """Cells of text under a caption."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        """Return the caption and the table."""
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        cells = ([cell.replace("|", "\\|") for cell in line] for line in lines)
        return f"{self.caption}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in cells)


@dataclass(frozen=True)
class Plot:
    """A figure, drawn when the page is."""

    caption: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Section:
    """One question and the evidence on it.

    :param used: The data, vectors and so on behind it.
    """

    title: str
    used: Record
    tables: Sequence[Table]
    plots: Sequence[Plot] = field(default_factory=list)

    @property
    def provenance(self) -> str:
        """``used`` as a sentence."""
        return "Used: " + "; ".join(f"{name}: {value}" for name, value in self.used.items()) + "."

    def markdown(self) -> str:
        """Return everything but the plots."""
        tables = (table.markdown() for table in self.tables if table.rows)
        return "\n\n".join([f"### {self.title}", self.provenance, *tables])


def cell(value: float | None, style: str = ".1f", unit: str = "") -> str:
    """Format a number, or leave the cell empty."""
    return "" if value is None else f"{value:{style}}{unit}"


def analysis_sections(analysis: Record) -> list[Section]:
    """Lay out what :func:`holoqa.paper.analysis.analyse` returned."""
    used = analysis["used"]
    return [
        _orthogonality(analysis["orthogonality"], analysis["vocabulary"], used),
        _neighbours(analysis["neighbours"], used),
        _maps(analysis["maps"], used),
        _recovery(analysis["recovery"], used),
    ]


def _orthogonality(result: Record, vocabulary: Record, used: Record) -> Section:
    rows = [["The paper, as reported", "nearly 94%", "", "", ""]]
    for name, space in result["spaces"].items():
        draws = space["below_by_codebook"]
        spread = f"{min(draws):.1f} to {max(draws):.1f}%" if len(draws) > 1 else ""
        below, within = (cell(space[key], unit="%") for key in ("below", "within"))
        rows.append([name, below, spread, within, cell(space["mean_cosine"], ".3f")])
    caption = (
        "{pairs:,} random pairs among {entries:,} word/tag/entity entries ({words:,} words; "
        "{entries_with_entity:,} entries have an entity type; {entries_without_vector:,} more have "
        "no vector and are left out)."
    ).format_map(result | vocabulary)
    spread = f"Range over {result['codebooks']} codebooks"
    header = ["Vectors", "Cosine below 0.25", spread, "Within ±0.25", "Mean cosine"]
    plot = Plot("Cosines of the same pairs in each space.", partial(figures.cosines, result))
    return Section("Orthogonality", used, [Table(caption, header, rows)], [plot])


def _neighbours(result: Record, used: Record) -> Section:
    spaces = {"The paper, as reported": {"same place": 18, "moved": 43, "lost": 39}}
    spaces |= result["spaces"]
    fates = list(spaces["The paper, as reported"])
    kept = Table(
        "The ten nearest neighbours of {cores:,} random words among {words:,}, each with its "
        "commonest tags; mean of {codebooks} codebooks.".format_map(result),
        ["Vectors", *map(str.capitalize, fates)],
        [[name, *(cell(one[fate], ".0f", "%") for fate in fates)] for name, one in spaces.items()],
    )
    correlations = {
        name: space["correlations_with_loss"]
        for name, space in result["spaces"].items()
        if "correlations_with_loss" in space
    }
    predictors = Table(
        "What predicts the shift: Spearman's correlation with the number of neighbours lost.",
        ["Before compression", *correlations],
        [
            [predictor, *(cell(one[predictor], "+.2f") for one in correlations.values())]
            for predictor in next(iter(correlations.values()))
        ],
    )
    plot = Plot("What becomes of a word's ten neighbours.", partial(figures.fates, spaces, fates))
    return Section("Neighbours", used, [kept, predictors], [plot])


def _maps(maps: Record, used: Record) -> Section:
    rows, plots = [], []
    for word, spaces in maps.items():
        before = spaces["Uncompressed"]["words"]
        for name, space in list(spaces.items())[1:]:
            lost = [one for one in before if one not in space["words"]]
            gained = [one for one in space["words"] if one not in before]
            rows.append([word, name, ", ".join(lost), ", ".join(gained)])
        caption = (
            f"t-SNE of “{word}” (ringed) and its ten neighbours. Orange marks words that either "
            "formula loses (left) and words gained (middle, right). Each panel is laid out alone."
        )
        plots.append(Plot(caption, partial(figures.neighbourhood, spaces)))
    table = Table("Changes among ten neighbours.", ["Word", "Vectors", "Lost", "Gained"], rows)
    return Section("Neighbourhoods", used, [table], plots)


def _recovery(result: Record, used: Record) -> Section:
    table = Table(
        "Percentage recovered by unbinding, by the number of slots beside the word, in up to "
        "{samples:,} tokens shared among {codebooks} codebooks. A word is looked for among "
        "{words:,}. Slot 1 is the tag, slot 2 the entity type, and further slots hold random "
        "labels.".format_map(result),
        ["Vectors", "Part", *map(str, result["slots"])],
        [
            [name, _PARTS[part], *map(cell, accuracies)]
            for name, space in result["spaces"].items()
            for part, accuracies in space.items()
        ],
    )
    plot = Plot("Recovery as slots are added.", partial(figures.recovery, result, _PARTS))
    return Section("Recovery by unbinding", used, [table], [plot])


def experiment_sections(budget: str, parts: Record) -> list[Section]:
    """Lay out the finished parts of one budget."""
    layouts = {
        "arms": _arms,
        "ablations": _ablations,
        "sentences": _sentences,
        "timing": _timing,
        "curves": _curves,
    }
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
    return Section(f"Table 1, {budget}", result["used"], tables, _plots(result, "f1"))


def _curves(logs: Record, budget: str) -> Section:
    plot = Plot("One line for each seed.", partial(figures.curves, logs))
    return Section(f"Learning curves, {budget}", {"logs": ", ".join(logs)}, [], [plot])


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
