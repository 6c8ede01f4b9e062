"""Categories, kinds of target, and the columns that evaluation needs."""

import numpy as np
import pytest

from shapelab.core.errors import InputError

TWO_FILES = {"p": {"path": "t.csv", "target": "y"}, "q": {"path": "q.csv", "target": "y"}}


def table(**columns):
    rows = zip(*(cells.split() for cells in columns.values()), strict=True)
    return "\n".join(";".join(row) for row in [columns, *rows])


def test_text_becomes_categories_with_the_same_levels_in_every_task(load, write):
    write("q.csv", table(c="z a", x="1 2", y="1 2"))
    data = load(table(c="b NA None", d="u v 1", x="1 ? 3", y="1 2 3"), tasks=TWO_FILES)
    assert data.categorical == ["c", "d"]
    assert data.task("q").X["c"].cat.categories.tolist() == ["None", "a", "b", "z"]
    assert data.X["c"].cat.codes.tolist() == [2, -1, 0, 3, 1]
    assert data.X["d"].cat.codes.tolist() == [1, 2, 0, -1, -1]
    assert data.notes[-2:] == [
        "columns read as categories, with their levels: c 4, d 3",
        "blank cells: c 1, x 1",
    ]


def test_numbers_are_categories_on_request(load):
    data = load(table(zip="010 10 5more", y="1 2 3"), categorical=["zip"])
    assert data.X["zip"].tolist() == ["010", "10", "5more"]


def test_an_accent_counts_the_same_however_it_is_encoded(load):
    assert load(table(c="\xe9 e\u0301 \xe9", y="1 2 3")).X["c"].tolist() == ["\xe9"] * 3


def test_units(load):
    data = load(
        table(x="$1,200.5 -$3 ? 4% 5KG", y="1 2 3 4 5"), units=["$", "%", "kg"], thousands=","
    )
    np.testing.assert_array_equal(data.X["x"], [1200.5, -3, np.nan, 4, 5])


def test_spellings(load):
    text = table(c="No no no NA", x="1.200,5 3 -0,5 keine", y="Yes yes no no")
    keys = {"decimal": ",", "thousands": ".", "missing": ["Keine"], "classify": None}
    data = load(text, ignore_case=True, positive="YES", **keys)
    assert (data.X["c"].tolist(), data.y.tolist()) == (["no", "no", "no", "NA"], [1, 1, 0, 0])
    np.testing.assert_array_equal(data.X["x"], [1200.5, 3, -0.5, np.nan])
    assert load(ignore_case=False, **keys).classes.labels.tolist() == ["Yes", "no", "yes"]


@pytest.mark.parametrize(
    ("y", "keys", "codes", "labels"),
    [
        ("3 1 2", {}, [3, 1, 2], None),
        ("3 1 3", {}, [1, 0, 1], [1, 3]),
        ("3 1 -", {}, [1, 0], [1, 3]),
        ("+ - -", {}, [0, 1, 1], ["+", "-"]),
        ("3 1 3", {"target_kind": "numbers"}, [3, 1, 3], None),
        ("3 1 2", {"target_kind": "classes"}, [2, 0, 1], [1, 2, 3]),
        ("low high mid", {}, [1, 0, 2], ["high", "low", "mid"]),
        (
            "low high mid",
            {"class_order": ["low", "mid", "high"]},
            [0, 2, 1],
            ["low", "mid", "high"],
        ),
        ("low high low", {"class_order": ["low", "high"]}, [0, 1, 0], ["low", "high"]),
    ],
)
def test_the_kind_of_target(load, y, keys, codes, labels):
    data = load(table(x="1 2 3", y=y), classify=None, **keys)
    assert data.y.tolist() == codes
    assert (data.classes and data.classes.labels.tolist()) == labels


def test_tasks_of_both_kinds(load):
    tasks = {
        "size": {"path": "t.csv", "target": "a"},
        "large": {"path": "t.csv", "target": "a", "threshold": 6},
        "red": {"path": "t.csv", "target": "b", "positive": "r"},
    }
    data = load(table(x="1 2 3", a="5 6 7", b="r g NA"), tasks=tasks, classify=None)
    assert data.y.tolist() == [5, 6, 7, 0, 1, 1, 1, 0]
    assert (list(data.task_classes), data.classes) == (["large", "red"], None)
    assert data.task("red").classes.positive == "b = r"
    assert data.notes == ["t.csv: rows with each target, of 3: size 3, large 3, red 2"]


def test_weights_times_and_sides_follow_their_rows(load):
    text = table(
        x="1 2 3 4",
        w="2 0 1 0.5",
        t="1970-01-02 1970-01-01 1970-01-01T02:00+01:00 1970-01-03",
        s="train test Test val",
        y="1 2 3 4",
    )
    data = load(text, weight="w", time="t", split_column="s").take([2, 1, 0])
    assert data.X.to_dict("list") == {"x": [4, 3, 1]}
    assert data.weights.tolist() == [0.5, 1, 2]
    assert data.times.tolist() == [172800, 3600, 86400]
    assert data.sides.tolist() == ["validation", "test", "train"]
    assert data.notes == ["t.csv: left out 1 row of weight 0"]
    text = table(x="1 2", t="02/01/1970 01/01/1970", y="1 2")
    assert load(text, time="t", time_format="%d/%m/%Y").times.tolist() == [86400, 0]


def test_a_test_file_shares_the_classes_and_levels(load, write):
    write("q.csv", table(y="b b", extra="1 1", c="w u"))
    data = load(table(c="u v", y="a b"), test_path="q.csv", classify=None)
    assert data.sides.tolist() == ["train", "train", "test", "test"]
    assert (data.y.tolist(), data.X.to_dict("list")) == ([0, 1, 1, 1], {"c": list("uvwu")})
    assert list(data.hashes) == ["t.csv", "q.csv"]
    with pytest.raises(InputError, match=r"test_path: .*q\.csv has no column 'x'"):
        load(table(c="u v", x="1 2", y="a b"), test_path="q.csv", classify=None)


@pytest.mark.parametrize(
    ("x", "keys", "message"),
    [
        ("1 oops 1", {}, "column 'x', row 3 holds 'oops'.*data.categorical"),
        ("unknown unknown 1", {}, "row 2 holds 'unknown'.*data.missing"),
        ("0 1 oops", {"target": "x", "classify": True}, "row 4 holds 'oops'.*target_kind"),
        ("12% 13% 14%", {}, "row 2 holds '12%'.*data.units"),
        ("1,5 2,5 3,5", {}, "data.decimal.*data.thousands"),
        ("1,5 2.500 3", {"decimal": ","}, "row 3 holds '2.500'.*data.thousands"),
        ("1,5 2,500 3", {"thousands": ","}, "row 2 holds '1,5'"),
        ("a A a", {}, "row 3 holds 'A'.*data.ignore_case"),
        ("a a. a", {}, "row 3 holds 'a.'.*full stop"),
        ("2024-01-31 2024-02-01 ?", {}, "holds dates.*data.time"),
        ("1/2/2024 2/2/2024 3/2/2024", {"time": "x"}, "row 2.*data.time_format"),
        ("1 ? 3", {"time": "x"}, "row 3.*every row a time"),
        ("1 -1 1", {"weight": "x"}, "row 3 holds '-1'.*0 or above"),
        ("train test later", {"split_column": "x"}, "row 4 holds 'later'"),
        ("train train train", {"split_column": "x"}, "no test rows"),
        ("train test test", {"split_column": "x", "id": "k"}, "row 2 holds 'i'.*two sides"),
        ("1 2 3", {"test_path": "t.csv"}, "two sides"),
        ("p p q", {"task_column": "x", "classify": True}, "task 'q' has one class only"),
        ("1 2 3", {"threshold": 2, "classify": False}, "the model section fits numbers"),
        ("1 2 3", {"class_order": [1, 2], "classify": True}, "list each label"),
    ],
)
def test_a_bad_column_names_the_fault(load, x, keys, message):
    with pytest.raises(InputError, match=message):
        load(table(x=x, k="i i j", z="1 2 3", y="1 2 3"), **keys)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("(12.5)", "minus sign in front"),
        ("12.5-", "minus sign in front"),
        ("$1,200", "data.units.*data.thousands"),
        ("3 Jan 2024", "holds dates"),
        ("March 3, 2024", "holds dates"),
    ],
)
def test_a_spreadsheets_display_formats_are_named(load, cell, message):
    with pytest.raises(ValueError, match=message):
        load(f'x,y\n"{cell}",1\n"{cell}",2\n"{cell}",3\n')


def test_too_many_levels(load):
    with pytest.raises(InputError, match=r"1001 different labels.*data\.drop"):
        load("c,y\n" + "".join(f"w{n},1\n" for n in range(1001)))
