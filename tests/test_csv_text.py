import csv
import io

import pandas as pd
from hypothesis import example, given
from hypothesis import strategies as st

from shapelab.core.csv_text import guarded_csv
from shapelab.core.run_folder import read_csv, write_csv


@given(st.lists(st.text("a=+'\",\r\n"), min_size=1, max_size=4))
@example(["a\r=1+1"])
def test_text_stays_one_cell_and_is_no_formula(names):
    text = guarded_csv(pd.DataFrame({"name": names, "value": 1}))
    _, *rows = csv.reader(io.StringIO(text, newline=""))
    assert [name.removeprefix("'") for name, _ in rows] == names
    assert not any(name.startswith(("=", "+")) for name, _ in rows)
    assert text.startswith("name,value\n")


def test_names_come_back_from_a_run_folder_as_they_were(tmp_path):
    table = {"feature": ["a\rb", "=c"], "substitute": ["010", "-1.50"]}
    write_csv(pd.DataFrame(table), tmp_path / "t.csv")
    assert read_csv(tmp_path / "t.csv").to_dict("list") == table
