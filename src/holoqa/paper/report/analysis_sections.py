"""The report's account of the analyses."""

from functools import partial

from holoqa.paper.records import Record
from holoqa.paper.report import figures
from holoqa.paper.report.blocks import Plot, Section, Table, cell

_PARTS = {"word": "word", "pos": "tag", "ent": "entity type"}


def analysis_sections(analysis: Record) -> list[Section]:
    """Lay out what :func:`holoqa.paper.analysis.run.analyse` returned."""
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
