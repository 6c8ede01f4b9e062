from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from shapelab import BoUTS, LatticeClassifier, load_model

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
    assert "passed over 1 empty rows" in output and "calibrate" in output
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


def test_a_trained_model_repeats_its_preparation(shapelab, write, run_sql):
    generator = np.random.default_rng(0)
    raw = pd.DataFrame(
        {
            "ref": [f"r{n}" for n in range(80)],
            "área": generator.uniform(20, 200, 80),
            "pets": generator.choice(["Cats, Hot dogs", "Hot dogs", "Cats", "NA", "Catsup"], 80),
            "town": generator.choice(["Old", "old", "Old", "Old", "New", "?"], 80),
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
        "town": raw["town"].str.title().replace("?", None),
    }
    expected, result = (
        load_model("run/model.json").predict(pd.DataFrame(prepared)),
        pd.read_csv("p.csv"),
    )
    assert result["ref"].equals(raw["ref"])
    np.testing.assert_allclose(result["prediction"], np.exp(expected))
    query = shapelab("export", "run", "--format", "sql")
    for scored in run_sql(query[query.index("SELECT") :], raw):
        np.testing.assert_allclose(scored["score"], expected, atol=1e-9, rtol=0)
