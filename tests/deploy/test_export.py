import csv
import io
import math

import duckdb
import numpy as np
import pandas as pd
import pytest

from shapelab import LatticeRegressor


def work_scorecard(text, record):
    """Each score's total, by the rules in the docs and with no code of shapelab's."""
    totals, done = {}, set()
    for line in csv.DictReader(io.StringIO(text, newline="")):
        line = {key: cell.removeprefix("'") for key, cell in line.items()}
        name, distances = line.get("score"), {}
        if line["when"] == "total above" or (name, line["term"]) in done:
            continue
        for digit, suffix in [("1", ""), ("2", "_2"), ("3", "_3")]:
            if not line.get(f"feature{suffix}"):
                continue
            x, when = record[line[f"feature{suffix}"]], line[f"when{suffix}"]
            value, low, high = (line[key + suffix] for key in ("value", "from", "to"))
            if pd.isna(x) or when == "blank":
                fits = pd.isna(x) and when == "blank"
            elif when == "range":
                fits = float(low or "-inf") <= float(x) < float(high or "inf")
                distances[digit] = float(x) - float(low or high)
            else:
                fits = when == "other" or x == (float(value) if when == "special" else value)
            if not fits:
                break
        else:
            done.add((name, line["term"]))
            totals[name] = totals.get(name, 0) + float(line["points"])
            for key, slope in line.items():
                if key.startswith("slope") and slope:
                    totals[name] += float(slope) * math.prod(distances[d] for d in key[6:] or "1")
    return list(totals.values())


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-12, atol=1e-9)


def test_the_scorecard_gives_the_scores(export, model, rows, scores):
    text, rows = export("--format", "scorecard"), rows.iloc[::4]
    assert_close([work_scorecard(text, row) for _, row in rows.iterrows()], scores(model, rows))
    assert ",=1+1" not in text


def test_the_sql_gives_the_scores(export, model, rows, scores, run_sql):
    for result in run_sql(export("--format", "sql"), rows):
        assert_close(result, scores(model, rows))
        assert result.shape[1] > 1 or list(result) == ["score"]


def test_the_sql_takes_columns_of_other_types(export, saved, rows, scores, run_sql):
    expected = scores(saved("two classes"), rows)
    query = export("--format", "sql", "--keep", "n")
    typed = rows.astype({"grade": float, "debt": "Int64"}).assign(n=range(len(rows)))
    for result in run_sql(query, typed.assign(debt=rows["debt"])):
        assert_close(result[["score"]], expected)
        assert result["n"].tolist() == typed["n"].tolist()
    with_nan = "SELECT * REPLACE (COALESCE(dose, 'NaN'::DOUBLE) AS dose) FROM typed"
    assert_close(duckdb.sql(f"WITH data AS ({with_nan}) {query}").df()[["score"]], expected)
    with pytest.raises(pd.errors.DatabaseError, match="no such column"):
        run_sql(query, typed.drop(columns="dose"))


def test_the_sql_of_a_wide_model_from_an_array(export, run_sql):
    X = np.random.default_rng(0).normal(size=(30, 60))
    model = LatticeRegressor(alpha=1, default_shape="linear").fit(X, X[:, 0])
    model.save("m.json")
    for result in run_sql(export("--format=sql"), pd.DataFrame(X).add_prefix("x")):
        assert_close(result["score"], model.predict(X))


def test_points(export, saved, rows, run_sql):
    chance = saved("two classes").predict_proba(rows.iloc[:9])[:, 1]
    expected = 500 + 40 * np.log2((1 - chance) / chance / 10)
    options = ["--points", 500, "--odds", 10, "--pdo", 40, "--format"]
    text = export(*options, "scorecard")
    assert_close([work_scorecard(text, rows.iloc[at])[0] for at in range(9)], expected)
    for result in run_sql(export(*options, "sql"), rows.iloc[:9]):
        assert_close(result["points"], expected)


def test_the_scorecard_has_the_thresholds_of_ordered_classes(export, saved):
    model = saved("ordinal")
    table = pd.read_csv(io.StringIO(export("--format", "scorecard")))
    assert table["value"].tail(2).tolist() == ["mid", "high"]
    assert_close(table["from"].tail(2), model.thresholds_)


def test_the_sql_takes_numbers_that_were_imported_as_text(export, saved, rows, scores, run_sql):
    """As from SQLite's `.import`, where a blank is an empty text."""
    expected = scores(saved("regression"), rows)
    as_text = {name: rows[name].map(repr) for name in rows.select_dtypes("number")}
    as_text["dose"] = as_text["dose"].replace("nan", "")
    as_text["rate"] = as_text["rate"].replace("nan", " N/A")
    for result in run_sql(export("--format", "sql"), rows.assign(**as_text)):
        assert_close(result, expected)


def test_the_direction_of_the_points_is_stated(shapelab, saved):
    saved("two classes")
    output = shapelab("export", "m.json", "--format", "scorecard", "--points", 600)
    assert "points to the class 'yes', and gives fewer points" in output


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--points", 600], "needs a score in log-odds"),
        (["--points", 600, "--odds", 0], "--odds above 0"),
        (["--pdo", 20], "need --points"),
        (["--keep", "Score"], "cannot tell the columns 'Score', 'score' apart"),
        (["--task", "a"], "a model of one target"),
    ],
)
def test_bad_options(shapelab, saved, options, message):
    saved("regression")
    assert message in shapelab("export", "m.json", "--format", "sql", *options, status=2)
