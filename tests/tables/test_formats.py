import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from scipy.io import savemat

from shapelab.core.errors import InputError

NAMES = ["a", "b", "y"]
ROWS = [[0.1, None, 1], [1 / 3, 4e-20, 2]]


@pytest.fixture
def workbook(tmp_path):
    def save(rows):
        book = Workbook()
        for row in rows:
            book.active.append(row)
        book.active = book.create_sheet("notes")
        book.save(tmp_path / "t.xlsx")
        return "t.xlsx"

    return save


@pytest.fixture
def matlab(tmp_path):
    def save(**variables):
        savemat(tmp_path / "t.mat", variables)
        return "t.mat"

    return save


def assert_holds_the_rows(data):
    assert list(data.X) == ["a", "b"]
    np.testing.assert_array_equal(np.column_stack([data.X, data.y]), np.array(ROWS, dtype=float))


@pytest.mark.parametrize(
    ("rows", "keys"),
    [
        ([NAMES, *ROWS], {}),
        ([["Loans"], [], [" a", "b ", "y"], ROWS[0], [], [" "], ROWS[1]], {}),
        ([[None, *row] for row in [NAMES, *ROWS]], {}),
        ([NAMES, ["0.1", "null", "1"], [*ROWS[1], "a remark"]], {"encoding": "cp1252"}),
        (ROWS, {"columns": NAMES}),
    ],
)
def test_the_first_sheet_of_a_workbook(load, workbook, rows, keys):
    assert_holds_the_rows(load(path=workbook(rows), **keys))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[], NAMES, [], ROWS[0], [1, "#DIV/0!", 2]], "column 'b', row 5 holds '#DIV/0!'"),
        ([], "first sheet, 'Sheet', holds no table"),
        ([NAMES], "no rows"),
    ],
)
def test_a_bad_workbook_names_the_fault(load, workbook, rows, message):
    with pytest.raises(InputError, match=message):
        load(path=workbook(rows))


def test_the_only_matrix_of_a_matlab_file(load, matlab):
    path = matlab(arm=np.array(ROWS, dtype=float), rate=50, about="an arm")
    assert_holds_the_rows(load(path=path, columns=NAMES))


@pytest.mark.parametrize(
    ("variables", "columns", "message"),
    [
        ({"m": np.eye(3)}, None, "3 columns with no names.*data.columns"),
        ({"m": np.eye(4)}, NAMES, "4 columns.*data.columns has 3"),
        ({"m": np.eye(3), "n": np.eye(3)}, NAMES, "the matrices 'm', 'n'"),
        ({"about": "text"}, NAMES, "no dense numeric matrix"),
        ({"m": [[1, 2, 3], [1, 2, np.inf]]}, NAMES, "column 'y', row 2 holds 'inf'"),
    ],
)
def test_a_bad_matlab_file_names_the_fault(load, matlab, variables, columns, message):
    with pytest.raises(InputError, match=message):
        load(path=matlab(**variables), columns=columns)


@pytest.mark.parametrize("name", ["t.xlsx", "t.MAT", "t.parquet"])
def test_a_missing_or_damaged_file(load, write, name):
    with pytest.raises(InputError, match=f"cannot read .*{name}"):
        load(path=name, columns=NAMES)
    write(name, "a,b,y\n1,2,3\n")
    with pytest.raises(InputError, match=f"{name} cannot be read as"):
        load(path=name, columns=NAMES)


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_without_a_header_a_sparse_first_row_is_data(load, separator):
    data = load(",,1\n2,3,4\n5,6,7\n".replace(",", separator), columns=NAMES)
    assert data.y.tolist() == [1, 4, 7]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_a_named_encoding(load, encoding):
    data = load("coût €,y\n1,2\n".encode(encoding), encoding=encoding.removesuffix("-sig"))
    assert list(data.X) == ["coût €"]


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("1,2,3,4\n", {"columns": NAMES}, "row 1 has 4 cells, but data.columns has 3"),
        ("a,b,y\n1,2,3\n", {"columns": NAMES}, "row 1 is a header; remove data.columns"),
        ("1,5;2,5;3\n", {"columns": NAMES}, "row 1 holds '1,5'.*decimal point"),
        ("coût,y\n1,2\n".encode("cp1252"), {}, "not UTF-8.*data.encoding"),
        ("a,y\n1,2\n", {"encoding": "utf-16"}, "not utf-16.*data.encoding"),
        ("a,y\n1,2\n", {"encoding": "ansi-ish"}, "encoding: 'ansi-ish' is not a text encoding"),
        ("a,y\n1,2\n", {"encoding": "hex"}, "encoding: 'hex' is not a text encoding"),
    ],
)
def test_bad_text_names_the_fault(load, text, keys, message):
    with pytest.raises(InputError, match=message):
        load(text, **keys)


def test_a_named_sheet(load, workbook):
    path = workbook([NAMES, *ROWS])
    assert "data.sheet picks another" in load(path=path).notes[0]
    assert_holds_the_rows(load(path=path, sheet="Sheet", decimal=","))
    with pytest.raises(InputError, match="no sheet 'note'; did you mean 'notes'"):
        load(path=path, sheet="note")


def test_parquet(load, tmp_path):
    frame = pd.DataFrame(ROWS, columns=["a", " b", "y"], index=[7, 3])
    frame.assign(tags=[[1], [2]]).to_parquet(tmp_path / "t.parquet")
    assert_holds_the_rows(load(path="t.parquet"))
    assert_holds_the_rows(load(path="t.parquet", decimal=","))
    typed = frame.assign(
        kind=pd.Categorical(["u ", None]), on=[True, False], day=pd.to_datetime([0, 60], unit="s")
    )
    typed.to_parquet(tmp_path / "t.parquet")
    data = load(path="t.parquet", time="day")
    assert (data.X["on"].tolist(), data.times.tolist()) == ([1, 0], [0, 60])
    assert data.X["kind"].cat.categories.tolist() == ["u"]


TEXT = b"a\tb\ty\n0.1\t\t1\n0.3333333333333333\t4e-20\t2\n"


@pytest.mark.parametrize(("ending", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compressed_text(load, write, ending, module):
    packed, name = module.compress(TEXT), f"t.tsv.{ending}"
    write(name, packed)
    assert_holds_the_rows(load(path=name))
    for damaged in (packed[:-12], TEXT):
        write(name, damaged)
        with pytest.raises(InputError, match=f"cannot read .*{ending}.*whole"):
            load(path=name)


def test_a_zip_of_one_file(load, tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("export/t.tsv", TEXT)
        archive.writestr("__MACOSX/._t.tsv", "")
    assert_holds_the_rows(load(path="t.zip"))
    with zipfile.ZipFile(tmp_path / "t.zip", "a") as archive:
        archive.writestr("other.tsv", TEXT)
    with pytest.raises(InputError, match="holds 2 files"):
        load(path="t.zip")


def test_columns_aligned_with_spaces(load):
    text = ' 0.1   ?  1\t"a car"\n0.3333333333333333 4e-20 2.\t"b"  \n'
    keys = {"columns": [*NAMES, "name"], "drop": ["name"]}
    assert_holds_the_rows(load(text, separator="whitespace", **keys))
    with pytest.raises(InputError, match=r"data\.separator"):
        load(**keys)


def test_a_long_file_keeps_its_row_numbers_and_notes_once(load, monkeypatch):
    monkeypatch.setattr("shapelab.tables.layout.block_rows", lambda width: 2)
    text = "Title\n,k,a,y\n" + "0,u,1,2\n" * 5
    assert load(text + ",Total,5,10\n", drop=["k"]).notes == [
        "t.csv: passed over 1 row above the header in row 2",
        "t.csv: column 1 has no name, and was left out",
        "t.csv: the last row starts with 'Total'; delete it if it sums up the others",
    ]
    with pytest.raises(InputError, match="row 8 holds 'x'"):
        load(text + "0,u,x,2\n")
