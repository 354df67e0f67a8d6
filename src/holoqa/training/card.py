"""The model card that training writes."""

from holoqa.training.checkpoint import Checkpoint


def model_card(state: Checkpoint) -> str:
    """Describe a finished run in Markdown."""
    best = state.best_record
    settings = "\n".join(f"| {name} | `{value}` |" for name, value in state.settings.items())
    return f"""# A holoqa reader

Load this folder with `Reader.load(FOLDER)`, or pass it to a command with `--model`.

The weights are those after {best["epoch"]:.2f} epochs, which scored {best["f1"]:.2f} F1 and
{best["exact_match"]:.2f} exact match on the validation data. That data chose the weights and fitted
the scores, so test on other data.

| Setting | Value |
| --- | --- |
{settings}
"""
