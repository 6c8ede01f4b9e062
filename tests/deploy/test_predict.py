import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from shapelab import BoUTS, LatticeClassifier, LatticeRegressor, load_model

HOME = "owner's home"


@pytest.fixture
def predict(shapelab):
    def run(table, *options, model="m.json"):
        table.to_csv("new.csv", index=False)
        run.output = shapelab("predict", model, "new.csv", "--out", "p.parquet", *options)
        return pd.read_parquet("p.parquet")

    return run


def test_every_kind_of_lattice_model(predict, model, rows, scores, monkeypatch):
    monkeypatch.setattr("shapelab.tables.layout.block_rows", lambda width: 70)
    result = predict(rows.iloc[:, ::-1].assign(other="text"), "--contributions", "--reasons", 2)
    assert result["prediction"].tolist() == model.predict(rows).tolist()
    expected = scores(model, rows)
    for at, intercept in enumerate(result.filter(regex="^intercept")):
        terms = result.filter(regex=f"^contribution{intercept.removeprefix('intercept')}_")
        np.testing.assert_allclose(
            result[intercept] + terms.sum(axis=1), expected[:, at], atol=1e-9
        )
    if hasattr(model, "classes_"):
        np.testing.assert_array_equal(result.filter(regex="^score"), expected)
    if hasattr(model, "predict_proba"):
        chances = result.filter(regex="^probability")
        np.testing.assert_array_equal(chances, model.predict_proba(rows)[:, -chances.shape[1] :])
    assert "has not seen in 18 rows, such as \"a 'boat'\"" in predict.output


@pytest.mark.parametrize(
    ("option", "strength"), [("either", abs), ("raise", None), ("lower", np.negative)]
)
def test_reasons(predict, saved, rows, option, strength):
    rows = rows.iloc[:15]
    shares = saved("two classes").contributions(rows)
    shares.columns = [name if isinstance(name, str) else " x ".join(name) for name in shares]
    result = predict(rows, "--reasons", 6, "--reasons-that", option)
    for at, own in shares.iterrows():
        ranked = (strength or np.positive)(own).sort_values(ascending=False, kind="stable")
        names = ranked[ranked > 0].index[:6].tolist()
        assert result.filter(regex=r"reason_\d$").loc[at].dropna().tolist() == names
        assert result.filter(like="_contribution").loc[at].dropna().tolist() == own[names].tolist()


def test_reasons_among_unordered_classes_are_for_the_predicted_one(predict, saved, rows):
    model, result = saved("ovr"), predict(rows, "--reasons", 1, "--reasons-that", "raise")
    strongest = np.column_stack([m.contributions(rows).max(axis=1) for m in model.estimators_])
    expected = strongest[np.arange(len(rows)), model.decision_function(rows).argmax(axis=1)]
    np.testing.assert_allclose(result["reason_1_contribution"].fillna(0), expected.clip(0))


def test_a_level_that_a_spreadsheet_turned_into_a_float(predict, saved, rows):
    saved("two classes")
    assert predict(rows.astype({"grade": float})).equals(predict(rows))


def test_text_output(shapelab, write):
    X = pd.DataFrame({"x": [1.0, 2, 3, 4]})
    LatticeClassifier(loss="hinge", alpha=0.01).fit(X, ["=a", "=a", "b", "b"]).save("m.json")
    write("one.csv", "x\n1\n\n4\n")
    output = shapelab("predict", "m.json", "one.csv", "--out", "p.csv")
    assert "passed over 1 empty row" in output and "calibrate" in output
    assert list(pd.read_csv("p.csv")) == ["prediction", "score", "probability"]
    write("two.csv", "k;x\n@cmd;1\n-007;4,0\n")
    shapelab("predict", "m.json", "two.csv", "--out=p.tsv.gz", "--keep=k", "--set=data.decimal=,")
    result = pd.read_csv("p.tsv.gz", sep="\t")
    assert result[["k", "prediction"]].to_numpy().tolist() == [["'@cmd", "'=a"], ["-007", "b"]]


def test_a_selector_needs_only_what_it_selected(predict, shapelab):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["a", "noise"])
    X["c"] = pd.Categorical(np.resize(["u", "v", "w"], 200))
    y = pd.DataFrame({"size": X["a"] + (X["c"] == "v"), "sign": np.where(X["a"] > 0, "up", "down")})
    model = BoUTS(penalty=10).fit(X, y)
    model.save("m.json")
    result = predict(X[["c", "a"]])
    assert result["prediction_size"].tolist() == model.predict(X, tasks="size").tolist()
    assert result["probability_sign"].tolist() == model.predict_proba(X)[:, 1].tolist()
    assert list(predict(X[["a"]], "--task", "sign")) == ["prediction", "score", "probability"]
    assert "explain: {kind: lattice}" in shapelab("verify", "m.json", status=2)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda X: X.rename(columns={"dose": "Dose"}), [], "columns 'dose'; for 'dose', did you"),
        (lambda X: X.assign(dose=[1] * 119 + ["oops"]), [], "column 'dose', row 121 holds 'oops'"),
        (lambda X: X.assign(dose=np.inf), [], "row 2 holds 'inf'"),
        (lambda X: X.assign(**{HOME: "É"}), [], "data.ignore_case"),
        (lambda X: X.assign(score=1), ["--keep", "score"], "'score' twice"),
        (lambda X: X, ["--keep", "id"], "--keep: new.csv has no column 'id'"),
        (lambda X: X, ["--out", "new.csv"], "would replace an input"),
        (lambda X: X, ["--out", "p.xlsx"], "end the name in .csv"),
        (lambda X: X, ["--set", "model.alpha=1"], "give a key of data"),
    ],
)
def test_a_fault_leaves_the_output_as_it_was(
    shapelab, saved, rows, monkeypatch, change, options, message
):
    monkeypatch.setattr("shapelab.tables.layout.block_rows", lambda width: 70)
    saved("two classes")
    change(rows).to_csv("new.csv", index=False)
    Path("p.csv").write_text("earlier")
    assert message in shapelab("predict", "m.json", "new.csv", "--out", "p.csv", *options, status=2)
    assert Path("p.csv").read_text() == "earlier"
    assert sorted(path.name for path in Path().iterdir()) == ["m.json", "new.csv", "p.csv"]


def test_a_trained_model_repeats_its_preparation(shapelab, write, export, run_sql):
    generator = np.random.default_rng(0)
    raw = pd.DataFrame(
        {
            "ref": [f"r{n}" for n in range(80)],
            "área": generator.uniform(20, 200, 80),
            "pets": generator.choice(["Cats, Hot dogs", "Hot dogs", "Cats", "NA", "Catsup"], 80),
            "town": generator.choice(["Old", "old", "Old", "Old.", "New", "?"], 80),
        }
    )
    raw["rent"] = raw["área"] * (9 + raw["pets"].str.len() + generator.random(80))
    raw.to_csv("t.csv", sep=";", decimal=",", encoding="cp1252", index=False)
    write(
        "c.yaml",
        "data: {path: t.csv, target: rent, id: ref, log: [área, rent], flags: pets,\n"
        "  decimal: ',', encoding: cp1252, ignore_case: true}\n"
        "model: {kind: lattice, alpha: 0.001, n_knots: 3}\n"
        "evaluation: {folds: 2, bootstrap: 0}",
    )
    shapelab("train", "c.yaml", "--out", "run")
    shapelab("predict", "run", "t.csv", "--out", "p.csv")
    prepared = {
        "log(área)": np.log(raw["área"]),
        "pets=Cats": raw["pets"].str.match("Cats(,|$)"),
        "pets=Catsup": raw["pets"] == "Catsup",
        "pets=Hot dogs": raw["pets"].str.contains("dogs"),
        "town": raw["town"].str.title().str.rstrip(".").replace("?", None),
    }
    expected, result = (
        load_model("run/model.json").predict(pd.DataFrame(prepared)),
        pd.read_csv("p.csv"),
    )
    assert result["ref"].equals(raw["ref"])
    np.testing.assert_allclose(result["prediction"], np.exp(expected))
    for scored in run_sql(export("--format", "sql", model="run"), raw):
        np.testing.assert_allclose(scored["score"], expected, atol=1e-9, rtol=0)


def test_stacked_tasks_with_a_lattice_each(shapelab, write, export, run_sql):
    generator = np.random.default_rng(0)
    raw = pd.DataFrame(generator.normal(size=(240, 3)), columns=["a", "b", "noise"])
    raw["site"] = np.resize(["north", "south"], 240)
    raw["y"] = raw["a"] + (raw["site"] == "south") * raw["b"] + generator.normal(0, 0.1, 240)
    raw.loc[:1, "a"] = [np.inf, -np.inf]  # Blanks, to a selector and so to its models.
    raw.to_csv("t.csv", index=False)
    write(
        "c.yaml",
        "data: {path: t.csv, target: y, task_column: site}\n"
        "model: {kind: bouts, penalty: 3, n_universal_rounds: 10, n_specific_rounds: 10}\n"
        "explain: {kind: lattice, alpha: 0.001, n_knots: 3, default_shape: increasing}",
    )
    shapelab("train", "c.yaml", "--out", "run")
    expected = load_model("run/model.json").predict(raw, tasks=raw["site"])
    shapelab("predict", "run", "t.csv", "--out", "p.csv", "--contributions")
    result = pd.read_csv("p.csv")
    np.testing.assert_allclose(result["prediction"], expected)
    np.testing.assert_allclose(result.filter(regex="^(intercept|contr)").sum(axis=1), expected)

    for scored in run_sql(export("--format", "sql", model="run"), raw):
        own = scored["score_south"].where(raw["site"] == "south", scored["score_north"])
        np.testing.assert_allclose(own, expected, atol=1e-9, rtol=0)
    assert "proved  score_south: 'b': increasing" in shapelab("verify", "run")

    raw.assign(site="west").to_csv("new.csv", index=False)
    assert "no such task" in shapelab("predict", "run", "new.csv", "--out", "p.csv", status=2)
    shapelab("predict", "run", "new.csv", "--out", "p.csv", "--task", "north")
    np.testing.assert_allclose(pd.read_csv("p.csv")["prediction"][::2], expected[::2])


def test_molecules_are_described_again(shapelab, write, monkeypatch, tmp_path):
    monkeypatch.setenv("SHAPELAB_CACHE", str(tmp_path / "cache"))
    write("t.csv", "s,y\n" + "".join(f"{'C' * n},{n}\n" for n in range(1, 7)))
    write(
        "c.yaml",
        "data: {path: t.csv, target: y, smiles: s, features: MolWt}\n"
        "model: {kind: lattice, alpha: 1e-9, default_shape: linear}\n"
        "evaluation: {folds: 2, bootstrap: 0}",
    )
    shapelab("train", "c.yaml", "--out", "run")
    write("new.csv", "s\nC(\nCCCCCCCC\n")
    assert "1 row with no readable SMILES" in shapelab("predict", "run", "new.csv", "--out=p.csv")
    result = pd.read_csv("p.csv", skip_blank_lines=False)
    np.testing.assert_allclose(result["prediction"], [np.nan, 8], rtol=1e-6)


def test_blanks_totals_and_no_break_spaces_are_not_passed_silently(predict, saved, rows):
    saved("two classes")
    plain = predict(rows)
    assert predict(rows.replace({HOME: {"it's rented": "it's\u00a0rented"}})).equals(plain)
    predict(pd.concat([pd.DataFrame({"label": ["Total"] * 120}), rows.assign(dose=None)], axis=1))
    assert "dose 120" in predict.output and "the last row starts with 'Total'" in predict.output


def test_memory_does_not_grow_with_the_file(shapelab, write, monkeypatch):
    monkeypatch.setattr("shapelab.tables.layout.block_rows", lambda width: 250)
    LatticeRegressor(alpha=1).fit(pd.DataFrame({"x": [1.0, 2, 3]}), [1, 2, 4]).save("m.json")
    peaks = []
    for n_rows in (10, 500, 4000):  # The first run loads what the others reuse.
        write("t.csv", "x,text\n" + f"1.5,{'word ' * 200}\n" * n_rows)
        tracemalloc.start()
        shapelab("predict", "m.json", "t.csv", "--out", "p.parquet")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert len(pd.read_parquet("p.parquet")) == 4000
    assert peaks[2] < 1.5 * peaks[1]
