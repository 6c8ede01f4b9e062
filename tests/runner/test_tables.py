import numpy as np
import pytest

from shapelab.core.errors import InputError
from shapelab.tables.dataset import load_dataset
from shapelab.tables.spec import DataSpec

CLEAN = "a,b,y\n1.5,2,no\n-3,4e2,yes\n0.1,6,no\n"


@pytest.fixture
def load(write, tmp_path):
    def load_text(text, classify=True, **keys):
        write("t.csv", text)
        keys = keys if {"tasks", "targets"} & set(keys) else {"target": "y"} | keys
        spec = DataSpec(**keys if "tasks" in keys else {"path": "t.csv"} | keys)
        return load_dataset(spec, tmp_path, classify=classify, finite=bool(classify))

    return load_text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("no", '"no"'),
        "Loans, 2024\n\n" + CLEAN.replace(",", ";"),
        "Loans,,\n,,\n" + CLEAN,
        ",a,b,y\n0,1.5,2,no\n1,-3,4e2,yes\n2,0.1,6,no\n",
    ],
)
def test_files_as_people_save_them(load, text):
    data = load(text)
    assert data.X.to_dict("list") == {"a": [1.5, -3, 0.1], "b": [2, 400, 6]}
    assert data.y.tolist() == [0, 1, 0]
    assert data.classes.labels.tolist() == ["no", "yes"]


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (CLEAN.replace("4e2", "oops"), {}, "t.csv: column 'b', row 3 holds 'oops'"),
        ("\n" + CLEAN.replace("4e2", "inf"), {}, "column 'b', row 4 holds 'inf'.*drop_incomplete"),
        (CLEAN.replace(",", ";").replace(".", ","), {}, "row 2 holds '1,5'.*decimal point"),
        (CLEAN + "1,2,3,4\n", {}, "row 5 has 4 cells"),
        (CLEAN + "1,2\n", {}, "row 5 has 2 cells"),
        (CLEAN + '1,2,"no\n3,4,yes\n', {"positive": "yes"}, "row 5.*quote"),
        (CLEAN.replace("b", "a"), {}, "repeats 'a'"),
        (CLEAN.encode("utf-16"), {}, "not UTF-8"),
        ("", {}, "no rows"),
        (CLEAN.replace(",", " "), {}, "holds no table.*data.separator"),
        (CLEAN.encode("utf-16-le"), {}, "not UTF-8.*data.encoding"),
        ("1,2,no\n3,4,yes\n", {}, "no column 'y'.*data.columns"),
        ("a,y\n", {}, "no rows"),
        (CLEAN + "1,2,No\n", {}, "row 5 holds 'No'.*only in case"),
        (CLEAN.replace("yes", "no"), {}, "one class only"),
        (CLEAN, {"positive": "yess"}, "no label 'yess'; did you mean 'yes'"),
        (CLEAN, {"target": "Y"}, "data.target: .*did you mean 'y'"),
        (CLEAN, {"drop": "bb"}, "data.drop: .*did you mean 'b'"),
        (CLEAN, {"drop": ["a", "b"]}, "no feature column"),
        (CLEAN, {"path": "gone.csv"}, "cannot read .*gone.csv"),
    ],
)
def test_a_bad_table_names_the_fault(load, text, keys, message):
    with pytest.raises(InputError, match=message):
        load(text, **keys)


@pytest.mark.parametrize(
    ("column", "keys", "y", "labels"),
    [
        ("default paid paid", {"positive": "default"}, [1, 0, 0], ["paid", "default"]),
        ("2 4.0 4", {"positive": "2.0"}, [1, 0, 0], [4, 2]),
        ("9 10 9", {}, [0, 1, 0], [9, 10]),
        ("TRUE false False", {"positive": "false"}, [0, 1, 1], [True, False]),
        ("p q r", {"positive": ["p", "r"]}, [1, 0, 1], [0, 1]),
        ("9 10 11", {"threshold": 10}, [0, 1, 1], [0, 1]),
    ],
)
def test_the_positive_class(load, column, keys, y, labels):
    data = load("a,y\n" + "".join(f"1,{label}\n" for label in column.split()), **keys)
    assert data.y.tolist() == y
    assert list(map(repr, data.classes.labels.tolist())) == list(map(repr, labels))


def test_rows_that_are_left_out_are_counted(load):
    data = load(CLEAN + "1,?,yes\n1,2,NA\n1,2,\n", drop_incomplete=True)
    assert len(data.y) == 3
    assert "missing in 2 rows" in data.notes[1]
    assert "1 incomplete row" in data.notes[0]


def test_the_three_layouts_give_the_same_tasks(load, write):
    write("q.csv", "q,k,x\n5,i,1\n6,l,3\n")
    files = {"p": {"path": "t.csv", "target": "p"}, "q": {"path": "q.csv", "target": "q"}}
    for data in [
        load("k,x,p,q\ni,1,7,5\nj,2,8,\nl,3,,6\n", False, targets=["p", "q"], id="k"),
        load("k,x,t,y\ni,1,p,7\nj,2,p,8\ni,1,q,5\nl,3,q,6\n", False, task_column="t", id="k"),
        load("k,x,p\ni,1,7\nj,2,8\n", False, tasks=files, id="k"),
    ]:
        assert data.X.to_dict("list") == {"x": [1, 2, 1, 3]}
        assert (data.y.tolist(), data.tasks.tolist()) == ([7, 8, 5, 6], list("ppqq"))
        assert data.groups.tolist() == [0, 1, 0, 2]


def test_a_row_with_two_targets_is_one_group_without_an_id(load):
    assert load("x,p,q\n1,2,3\n4,5,6\n", False, targets=["p", "q"]).groups.tolist() == [0, 1, 0, 1]


def test_a_column_that_one_file_lacks_is_blank_there(load, write):
    write("q.csv", "x,extra,y\n1,2,3\n")
    files = {"p": {"path": "t.csv", "target": "y"}, "q": {"path": "q.csv", "target": "y"}}
    data = load("x,y\n1,2\n", False, tasks=files)
    np.testing.assert_array_equal(data.X["extra"], [np.nan, 2])
    assert data.groups.tolist() == [0, 1]
    assert "lacks 'extra'" in data.notes[0]
