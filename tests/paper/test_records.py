import pytest

from holoqa.errors import HoloQAError
from holoqa.paper.records import Ledger, Run, Task

DEP, FRAME = Run("ablations", "dep", 1), Run("ablations", "frame", 1)


def task(work=dict, epochs=1, slots=("pos",)):
    return Task({"epochs": epochs}, {"slots": slots}, work)


def never():
    raise AssertionError("this run should not have been done")


def test_a_finished_run_is_kept_unless_asked_for_again(tmp_path):
    ledger = Ledger(tmp_path)
    ledger.complete(DEP, task(lambda: {"value": 1}))
    ledger.complete(DEP, task(never))
    assert [record["value"] for record in ledger.finished("ablations")] == [1]
    ledger.complete(DEP, task(lambda: {"value": 2}), again=True)
    assert [record["value"] for record in ledger.finished("ablations")] == [2]


def test_other_settings_are_refused(tmp_path):
    ledger = Ledger(tmp_path)
    ledger.complete(DEP, task())
    with pytest.raises(HoloQAError, match="slots was"):
        ledger.complete(DEP, task(never, slots=("ent",)))
    with pytest.raises(HoloQAError, match="epochs was 1 and is now 2"):
        ledger.complete(FRAME, task(never, epochs=2))
    ledger.complete(FRAME, task(slots=("ent",)))


def test_a_run_in_hand_is_skipped_while_others_go_ahead(tmp_path):
    def meanwhile():
        Ledger(tmp_path).complete(DEP, task(never))
        Ledger(tmp_path).complete(FRAME, task())
        return {}

    Ledger(tmp_path).complete(DEP, task(meanwhile))
    assert len(Ledger(tmp_path).finished("ablations")) == 2


def test_runs_begun_together_with_other_settings_are_not_mixed(tmp_path):
    def meanwhile():
        Ledger(tmp_path).complete(FRAME, task(epochs=2))
        return {}

    with pytest.raises(HoloQAError, match="other settings"):
        Ledger(tmp_path).complete(DEP, task(meanwhile))
    assert [record["name"] for record in Ledger(tmp_path).finished("ablations")] == ["frame"]


def test_a_failed_run_leaves_nothing_in_the_way(tmp_path):
    with pytest.raises(AssertionError):
        Ledger(tmp_path).complete(DEP, task(never, epochs=2))
    Ledger(tmp_path).complete(DEP, task())


def test_a_damaged_record_is_named(tmp_path):
    Ledger(tmp_path).complete(DEP, task())
    (tmp_path / "scores/ablations/dep-1.json").write_text("{")
    with pytest.raises(HoloQAError, match=r"dep-1\.json is damaged"):
        Ledger(tmp_path).finished("ablations")
