import csv
import gzip
import io
import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from holoqa.datasets.examples import Dataset, Example, Reference, Rejection
from holoqa.datasets.files import read_dataset, stream_questions
from holoqa.errors import HoloQAError
from holoqa.limits import MAX_NESTING
from holoqa.text.tokeniser import is_blank

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)

CONTEXT = 'The café; "Zoë’s", serves crêpes.'
WHAT, WHO = {"id": 0, "question": "What?"}, {"id": "b", "question": "Who?"}
ROW = {"question": "What?", "context": CONTEXT}
ANSWER = {"text": "crêpes", "answer_start": 26}
CLEAN = Dataset(
    [Example("0", "What?", CONTEXT, (Reference("crêpes", 26),)), Example("b", "Who?", CONTEXT, ())],
    n_repaired=0,
    rejected=[],
)


def lines(*rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def task(row, *annotations):
    data = {"question": row["question"], "text": CONTEXT}
    return {"id": row["id"], "data": data, "annotations": list(annotations)}


def marked(**value):
    return {"result": [{"value": value}]}


QAS = [WHAT | {"answers": [ANSWER]}, WHO | {"is_impossible": True, "plausible_answers": [ANSWER]}]
CELLS = [
    ["id", "question", "context", "answer"],
    [0, "What?", CONTEXT, "crêpes"],
    ["b", "Who?", CONTEXT, ""],
]
FORMATS = {
    "squad": json.dumps(
        {"data": [{"paragraphs": [{"context": CONTEXT, "qas": QAS}]}]}, indent=1, ensure_ascii=False
    ),
    "rows": lines(*(ROW | qa for qa in QAS)),
    "array": json.dumps([ROW | qa for qa in QAS]),
    "hugging face": lines(
        ROW | WHAT | {"answers": {"text": ["crêpes"], "answer_start": [26]}},
        ROW | WHO | {"answers": {"text": [], "answer_start": []}},
    ),
    "plain answers": lines(ROW | WHAT | {"answer": " crêpes"}, ROW | WHO | {"answer": None}),
    "mrqa": lines(
        {"header": {"dataset": "Notes"}},
        {
            "context": CONTEXT,
            "qas": [
                {
                    "qid": "0",
                    "question": "What?",
                    "answers": ["Crêpes", "pancakes"],
                    "detected_answers": [{"text": "Crêpes", "char_spans": [[26, 31]]}],
                },
                {"qid": "b", "question": "Who?", "answers": [], "detected_answers": []},
            ],
        },
    ),
    "label studio": json.dumps(
        [task(WHAT, marked(start=26, end=32, text="crêpes")), task(WHO, {"result": []})]
    ),
    "label studio without text": json.dumps(
        [task(WHAT, marked(start=26, end=32)), task(WHO, marked(choices=["none"]))]
    ),
    "csv": table(CELLS),
    "semicolons": "sep=;\r\n" + table(CELLS, delimiter=";"),
    "tsv": table(CELLS, delimiter="\t"),
    "untidy": table(
        [
            ["Quiz, round 1"],
            [],
            [" ID", "QUESTION", "Passage", "Answer text"],
            CELLS[1],
            [""] * 4,
            CELLS[2],
        ]
    ),
    "joined": table([CELLS[0], CELLS[1], CELLS[0], CELLS[2]]),
    "json cell": table([CELLS[0], [*CELLS[1][:3], json.dumps([ANSWER])], CELLS[2]]),
}


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("questions")

    def save(content, name="questions"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return save


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_however_it_is_saved(save, name):
    text = FORMATS[name].replace("\r\n", "\n")
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        for ending in ("\n", "\r\n", "\r"):
            assert read_dataset(save(text.replace("\n", ending).encode(encoding))) == CLEAN
    assert read_dataset(save(gzip.compress(text.encode()))) == CLEAN
    assert list(stream_questions(save(text))) == CLEAN.examples


def test_tsv_without_quoting(save):
    dataset = read_dataset(save('question\tcontext\tanswer\nWhat?\t"Ulysses" is a book\tbook\n'))
    assert dataset.examples[0].references == (Reference("book", 15),)


def test_a_very_long_cell(save):
    context = "word " * 40_000 + "end"
    dataset = read_dataset(save(table([CELLS[0], ["a", "What?", context, "end"]])))
    assert dataset.examples[0].references == (Reference("end", 200_000),)


def test_equal_contexts_are_one_string(save):
    first, second = read_dataset(save(FORMATS["rows"])).examples
    assert first.context is second.context


@pytest.mark.parametrize(
    ("start", "n_repaired"), [(26, 0), ("26.0", 0), (None, 0), (-1, 0), ("n/a", 0), (25, 1), (0, 1)]
)
def test_only_a_wrong_offset_is_a_repair(save, start, n_repaired):
    dataset = read_dataset(save(lines(ROW | {"answer": "crêpes", "answer_start": start})))
    assert dataset.examples[0].references == (Reference("crêpes", 26),)
    assert dataset.n_repaired == n_repaired


@pytest.mark.parametrize(
    ("fields", "reason", "askable"),
    [
        ({"answer": "waffles"}, "'waffles' is not in the context", True),
        ({"answer": "crêpes", "answer_start": "1,026"}, "'1,026'", True),
        ({"answers": {"text": ["crêpes"], "answer_start": [1, 2]}}, "2 offsets", True),
        ({"answers": [ANSWER], "is_impossible": True}, "marked impossible", True),
        ({"answers": [], "is_impossible": False}, "has no answer", True),
        ({}, "has no answer", True),
        ({"question": " "}, "question is blank", False),
        ({"context": ["a", "b"]}, "context is not text", False),
        ({"question": "why " * 30_000}, "limit of 10,000 characters", False),
    ],
)
def test_an_unusable_question_is_rejected_by_id(save, fields, reason, askable):
    path = save(FORMATS["rows"] + lines(ROW | {"id": "x"} | fields))
    dataset = read_dataset(path)
    [rejection] = dataset.rejected
    assert (dataset.examples, rejection.id) == (CLEAN.examples, "x")
    assert reason in rejection.reason
    assert dataset.unlocated == [Example("x", "What?", CONTEXT, ())] * askable
    assert list(stream_questions(path))[2:] == (dataset.unlocated or [rejection])


def test_an_absent_answer_among_others_is_reported(save):
    dataset = read_dataset(save(lines(ROW | {"answers": ["waffles", "crêpes"]})))
    assert dataset.examples[0].references == (Reference("crêpes", 26),)
    assert "'waffles'" in dataset.warnings[0]


def test_an_unfinished_label_studio_task_is_not_unanswerable(save):
    skipped = task(WHO, {"was_cancelled": True, "result": []})
    dataset = read_dataset(save(json.dumps([task(WHAT, marked(text=["crêpes"])), skipped])))
    assert dataset.examples == CLEAN.examples[:1]
    assert [rejection.id for rejection in dataset.rejected] == ["b"]


@pytest.mark.parametrize(
    ("content", "labelled"),
    [
        (lines(ROW), False),
        ("question,context\nWhat?,Rain", False),
        (lines(ROW | {"answers": []}), True),
    ],
)
def test_no_answers_differs_from_unanswerable(save, content, labelled):
    dataset = read_dataset(save(content))
    assert (dataset.labelled, len(dataset.examples), dataset.rejected) == (labelled, 1, [])


def test_ids_are_made_unique(save):
    ids = ["a", "a#2", "a", None, 7, "7"]
    dataset = read_dataset(save(lines(*(ROW | {"id": id} for id in ids))))
    assert [e.id for e in dataset.examples] == ["a", "a#2", "a#3", "question-4", "7", "7#2"]
    assert len(dataset.warnings) == 2


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not question-answering data"),
        ("Dear diary, it rained.", "not question-answering data"),
        ("[]", "no questions"),
        ('{"name": "holoqa"}', 'no "question"'),
        ('{"data": [{"paragraphs": [{"qas": [7]}]}]}', r"data\[0\].paragraphs\[0\].qas\[0\]"),
        (FORMATS["rows"] + '\n{"question": "Wh', "line 4, column 14"),
        (FORMATS["rows"] + '{"question": "Why?"}', 'line 3: .* no "context"'),
        ('question,context\nA?,"one\ntwo"\nB?,"never closed', "line 4"),
        ("question,context\nA?,one, two", "line 2: 3 cells"),
        ("question,context,answer,Answer\n", "two columns"),
        ("[" * (MAX_NESTING + 1) + "]" * (MAX_NESTING + 1), "limit of 100 levels"),
        ("[" * 100_000, "limit of 100 levels"),
        ("[" + "9" * 5000 + "]", "too many digits"),
        (FORMATS["csv"].encode("utf-16-le"), "UTF-16 without"),
        (gzip.compress(FORMATS["csv"].encode())[:-9], "cut short"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_damaged_or_foreign_file_is_refused_with_its_place(save, content, cause):
    with pytest.raises(HoloQAError, match=f"questions: .*{cause}"):
        read_dataset(save(content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(HoloQAError, match=r"absent\.json: No such file"):
        read_dataset(tmp_path / "absent.json")


def test_json_lines_stream_in_little_memory_and_keep_line_numbers(save):
    path = save(lines(ROW | {"context": "word " * 4000}) * 1000 + "{")
    n_read = 0
    tracemalloc.start()
    try:
        with pytest.raises(HoloQAError, match="line 1001"):
            for _ in stream_questions(path):
                n_read += 1
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert n_read == 1000
    assert peak < path.stat().st_size / 2


@seeded
@given(
    st.text(),
    st.text(min_size=1).map(str.strip).filter(lambda text: not is_blank(text)),
    st.text(),
    st.sampled_from(",;\t"),
)
def test_any_text_survives_a_table_and_json(save, before, answer, after, separator):
    row = {
        "question": "Q?",
        "context": before + answer + after,
        "answer": answer,
        "start": len(before),
    }
    expected = [Example("question-1", "Q?", row["context"], (Reference(answer, len(before)),))]
    for content in (lines(row), table([row, row.values()], delimiter=separator)):
        assert read_dataset(save(content)) == Dataset(expected, 0, [])


@seeded
@given(
    st.sampled_from(list(FORMATS.values())),
    st.integers(0, 300),
    st.integers(0, 9),
    st.binary(max_size=3),
)
def test_damage_gives_sound_examples_or_one_line(save, text, position, n_cut, inserted):
    content = text.encode()
    try:
        outcomes = list(
            stream_questions(save(content[:position] + inserted + content[position + n_cut :]))
        )
    except HoloQAError as error:
        assert "\n" not in str(error)
    else:
        for example in (each for each in outcomes if not isinstance(each, Rejection)):
            assert all(example.context.startswith(r.text, r.start) for r in example.references)


def test_the_awkward_cases(shared):
    folder = shared / "cases/qa-files"
    for name, case in json.loads((folder / "expected.json").read_bytes()).items():
        if case["exit"]:
            with pytest.raises(HoloQAError, match=r"line \d"):
                read_dataset(folder / name)
            continue
        dataset = read_dataset(folder / name)
        assert case["check"] == {
            "questions": len(dataset.examples),
            "unanswerable": sum(not example.references for example in dataset.examples),
            "repaired": dataset.n_repaired,
            "rejected": [{"id": rejection.id} for rejection in dataset.rejected],
        }
        starts = {e.id: e.references[0].start for e in dataset.examples if e.references}
        assert case.get("repaired_starts", {}).items() <= starts.items()


def test_stray_quotes_in_tsv_do_not_join_rows(save):
    text = 'question\tcontext\tanswer\nWho?\t"Go, said Ann\tAnn\nHow long?\tIt is 5"\t5\n'
    answers = [example.references[0].text for example in read_dataset(save(text)).examples]
    assert answers == ["Ann", "5"]


def test_answers_as_pandas_writes_them(save):
    cell = str({"text": ["oak"], "answer_start": [5]})
    text = table([["question", "context", "answers"], ["What?", "oak, oak", cell]])
    assert read_dataset(save(text)).examples[0].references == (Reference("oak", 5),)


def test_a_label_studio_span_across_a_line_break(save):
    span = {"value": {"start": 3, "end": 11, "text": "May\\n2031"}}
    row = {
        "data": {"question": "When?", "text": "In May\n2031."},
        "annotations": [{"result": [span]}],
    }
    (example,) = read_dataset(save(json.dumps([row]))).examples
    assert example.references == (Reference("May\n2031", 3),)


def test_a_word_past_the_limit_rejects_only_its_question(save):
    huge = {"id": "x", "question": "What?", "context": "a " + "x" * 1_000_001, "answers": ["a"]}
    dataset = read_dataset(save(lines(huge, huge | {"id": "y", "context": "a b"})))
    assert [one.id for one in dataset.rejected + dataset.examples] == ["x", "y"]
    assert "word is past the limit" in dataset.rejected[0].reason


@pytest.mark.parametrize(
    ("column", "answer", "cell", "is_unanswerable"),
    [
        ("notes", "", "", True),
        ("notes", " \u200b", "", True),
        ("answer_start", "", "-1", True),
        ("answer_start", "", "26", False),
        ("is_impossible", "", "TRUE", True),
        ("is_impossible", "", "", False),
    ],
)
def test_a_blank_cell_is_unanswerable_unless_the_row_shows_it_unlabelled(
    save, column, answer, cell, is_unanswerable
):
    rows = [[*CELLS[0], column], [*CELLS[1], ""], ["b", "Who?", CONTEXT, answer, cell]]
    dataset = read_dataset(save(table(rows)))
    assert dataset.examples == CLEAN.examples[: 1 + is_unanswerable]
    assert dataset.unlocated == CLEAN.examples[1 + is_unanswerable :]


def test_a_table_whose_answers_are_all_blank_is_unlabelled(save):
    dataset = read_dataset(save(table([CELLS[0], CELLS[2]])))
    assert (dataset.labelled, dataset.examples) == (False, CLEAN.examples[1:])


def test_mrqas_qid_is_the_id_even_beside_another(save):
    question = {"id": "from the source", "qid": "q1", "question": "What?"}
    path = save(lines({"header": {}}, {"id": "c", "context": CONTEXT, "qas": [question]}))
    assert [example.id for example in read_dataset(path).examples] == ["q1"]
