import numpy as np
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


@pytest.mark.parametrize("name", ["t.xlsx", "t.MAT"])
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
