import itertools
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from table_oracle import random_settings, random_table

from shapelab import LatticeClassifier, LatticeRegressor, load_model
from shapelab.deploy.minimum import least_sum

AGE = 'age "now"'


def tamper(change):
    content = json.loads(Path("m.json").read_text(encoding="utf-8"))
    parts = content["model"]["scores"][0]["parts"]
    change({tuple(axis["feature"] for axis in part["axes"]): part for part in parts})
    Path("m.json").write_text(json.dumps(content))


def broken(shapelab):
    """Each broken claim's features and words, after its inputs have been seen to break it."""
    output, model, claims = shapelab("verify", "m.json", status=1), load_model("m.json"), []
    for names, words, lines in re.findall(r"BROKEN  (.*): (.*)\n((?:  .*\n)+)", output):
        X = pd.DataFrame(
            [json.loads(line.rpartition(" scores ")[0]) for line in lines.splitlines()]
        )
        y = getattr(model, "decision_function", model.predict)(X)
        varied = [name for name in X if X[name].nunique(dropna=False) > 1]
        assert " and ".join(map(repr, varied)) == names
        x = X[varied[0]].to_numpy()
        if len(X) == 4:
            assert (y[3] - y[2] - y[1] + y[0] < 0) == (words == "reinforcing")
        elif len(X) == 3:
            bulge = y[1] - np.interp(x[1], x[::2], y[::2])
            assert x[0] < x[1] < x[2]
            assert bulge > 0 if "convex" in words else bulge < 0 if "concave" in words else bulge
        elif words.startswith("slope at most"):
            assert (y[1] - y[0]) / (x[1] - x[0]) > float(words.split()[-1])
        else:
            turn = float(words.split()[-1]) if words.startswith("peak") else None
            rising = "increasing" in words or (turn is not None and x[1] <= turn)
            assert x[0] < x[1]
            assert y[1] < y[0] if rising else y[1] > y[0]
        claims.append((varied, words, len(X)))
    return claims


def test_a_fitted_model_is_proved(shapelab, model):
    output = shapelab("verify", "m.json")
    assert output.count("proved  ") == (6 if model.shapes else 0)


def random_model(kind, generator, X, y):
    settings = random_settings(generator)
    if kind == "regressor":
        return LatticeRegressor(**settings).fit(X, y * 10.0 ** generator.integers(-6, 9))
    if kind == "ordinal":
        return LatticeClassifier(multi_class=kind, **settings).fit(X, np.digitize(y, [-1, 1]))
    if kind == "pegasos":
        settings = {key: settings[key] for key in ("shapes", "special_values", "n_knots", "alpha")}
        settings["categories"] = {name: sorted(set(X[name])) for name in ("grade", "school")}
        settings |= {"solver": kind, "max_iter": 30}
    return LatticeClassifier(loss="hinge", **settings).fit(X, y > 0)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["regressor", "ordinal", "hinge", "pegasos"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_model_with_random_shapes_is_proved_and_exported(
    shapelab, export, run_sql, scores, kind, seed
):
    generator = np.random.default_rng([seed, len(kind), ord(kind[0])])
    X, y = random_table(generator, 300)
    model = random_model(kind, generator, X[:100], y[:100])
    model.save("m.json")
    assert "Every declared shape holds" in shapelab("verify", "m.json")
    expected = scores(model, X)
    for result in run_sql(export("--format", "sql"), X) if seed == 0 else []:
        np.testing.assert_allclose(result, expected, rtol=0, atol=1e-12 * np.abs(expected).max())


@pytest.mark.parametrize("seed", range(11))
def test_the_verdict_on_a_random_change_agrees_with_sampling(shapelab, saved, rows, seed):
    """Whatever breaks a shape on sampled inputs is found, and whatever is found does break it."""
    saved("two classes")
    generator = np.random.default_rng(seed)

    def change(parts):
        nodes = list(parts.values())[seed % len(parts)]["nodes"]
        nodes[generator.integers(len(nodes))] += generator.normal() * generator.choice([1e-4, 3])

    tamper(change)
    model, seen = load_model("m.json"), set()
    for name, sign, step in [(AGE, -1, 7), ("debt", 1, 4000)]:
        X = rows[rows[name] != -999]
        moved = X.assign(**{name: X[name] + step})
        if (sign * (model.decision_function(moved) - model.decision_function(X)) < -1e-7).any():
            seen.add(name)
    try:
        shapelab("verify", "m.json")
    except AssertionError:
        seen -= {varied[0] for varied, _, _ in broken(shapelab)}
    assert not seen


def handmade(parts, **parameters):
    """A regressor on x, z and w, whose numbers are then replaced."""
    X = pd.DataFrame(np.random.default_rng(0).random((40, 3)), columns=["x", "z", "w"])
    knots = {name: [0, 1] for name in X} | parameters.pop("knots", {})
    LatticeRegressor(alpha=1, knots=knots, **parameters).fit(X, X["x"]).save("m.json")

    def replace(stored):
        for key, part in stored.items():
            given = parts.get(key, {})
            nodes = np.zeros([len(axis["knots"]) + 1 for axis in part["axes"]])
            values = np.array(given.get("nodes", np.zeros([1] * nodes.ndim)))
            nodes[tuple(map(slice, values.shape))] = values
            part |= {"left_slope": 0, "right_slope": 0} | given | {"nodes": nodes.ravel().tolist()}

    tamper(replace)


@pytest.mark.parametrize(
    ("shape", "sound", "unsound", "n_inputs"),
    [
        ("increasing", [0, 1, 1, 2, 3], [0, 1, 0.999, 2, 3], 2),
        ("decreasing", [3, 2, 1, 1, 0], [3, 2, 1, 1, 1.001], 2),
        ("convex", [4, 1, 0, 1, 4], [4, 1, 0, 2.001, 4], 3),
        ("concave", [0, 3, 4, 3, 0], [0, 1.999, 4, 3, 0], 3),
        ("convex increasing", [0, 0, 1, 3, 6], [0.001, 0, 1, 3, 6], 2),
        ("convex decreasing", [6, 3, 1, 0, 0], [6, 4, 1, 0, 0], 3),
        ("concave increasing", [0, 3, 5, 6, 6], [0, 3, 5, 6, 5.999], 2),
        ("concave decreasing", [6, 6, 5, 3, 0], [6, 6, 5, 2, 0], 3),
        ("peak at 2", [0, 0, 5, 1, 0], [0, 0, 5, 5.001, 0], 2),
        ("valley at 2", [5, 1, 0, 4, 5], [5, -0.001, 0, 4, 5], 2),
        ("s-shaped increasing at 2", [0, 1, 3, 5, 6], [0, 2, 3, 5, 6], 3),
        ("s-shaped decreasing at 2", [6, 5, 3, 1, 0], [6, 5, 3, 2, 0], 3),
        ("free until 2, increasing", [0, 5, 0, 1, 2], [0, 5, 0, -0.001, 2], 2),
        ("concave until 3, decreasing", [0, 3, 4, 1, 1], [0, 1, 4, 1, 1], 3),
    ],
)
def test_every_shape(shapelab, shape, sound, unsound, n_inputs):
    for nodes, status in [(sound, 0), (unsound, 1)]:
        term = {"nodes": nodes}
        if shape.startswith("con"):
            right_slope = (nodes[4] - nodes[3]) * ("until" not in shape)
            term |= {"left_slope": nodes[1] - nodes[0], "right_slope": right_slope}
        handmade({("x",): term}, shapes={"x": shape}, knots={"x": range(5)})
        output = shapelab("verify", "m.json", status=status)
    assert f"BROKEN  'x': {shape}\n" in output and output.count(" scores ") == n_inputs


def test_a_line_that_bends(shapelab):
    handmade({("x",): {"nodes": [0, 1]}}, shapes={"x": "linear"})
    assert broken(shapelab) == [(["x"], "linear", 3)]


@pytest.mark.parametrize(("words", "corner"), [("reinforcing", -1e-6), ("offsetting", 1e-6)])
def test_a_pair(shapelab, words, corner):
    handmade({("x", "z"): {"nodes": [[0, 0], [0, -corner]]}}, **{words: [("x", "z")]})
    shapelab("verify", "m.json")
    handmade({("x", "z"): {"nodes": [[0, 0], [0, corner]]}}, **{words: [("x", "z")]})
    assert broken(shapelab) == [(["x", "z"], words, 4)]


@pytest.mark.parametrize("slope", [-1e-6, -1e-200])
def test_a_tail_that_turns_back(shapelab, slope):
    handmade({("x",): {"nodes": [0, 1], "right_slope": slope}}, shapes={"x": "increasing"})
    assert broken(shapelab) == [(["x"], "increasing", 2)]


@pytest.mark.parametrize(
    "parts",
    [
        {("x",): {"nodes": [1e13, 1e13 - 0.5, 1e13]}, ("z",): {"nodes": [-1e13] * 3}},
        {("x",): {"nodes": [0, -0.5]}, ("z",): {"nodes": [0, 1e15, 1e15]}},
    ],
)
def test_huge_numbers_hide_no_fault(shapelab, parts):
    handmade(parts, shapes={"x": "increasing"})
    assert broken(shapelab) == [(["x"], "increasing", 2)]


def test_only_a_declared_code_stands_outside_the_shape(shapelab):
    def add_code(parts):
        parts["x",]["axes"][0]["specials"] = [0.25]
        parts["x",]["nodes"] = [0, 1, 9, 0]

    handmade({}, shapes={"x": "increasing"}, special_values={"x": [0.25]})
    tamper(add_code)
    assert "increasing; special codes: 0.25" in shapelab("verify", "m.json")
    handmade({}, shapes={"x": "increasing"})
    tamper(add_code)
    assert broken(shapelab) == [(["x"], "increasing", 2)]


def test_a_kink_behind_a_very_short_segment(shapelab):
    parts = {("x",): {"nodes": [0, 1, 1, 0], "left_slope": 1, "right_slope": -1}}
    handmade(parts, shapes={"x": "convex"}, knots={"x": [0, 1, 1 + 1e-13, 2]})
    assert broken(shapelab) == [(["x"], "convex", 3)]


def test_a_slope_bound(shapelab):
    handmade({("x",): {"nodes": [0, 0.6]}}, slopes={"x": [0, 0.5]})
    assert broken(shapelab) == [(["x"], "slope at most 0.5", 2)]


def test_a_partner_that_reverses_the_direction_far_beyond_its_knots(shapelab):
    parts = {("x",): {"nodes": [0, 1]}, ("x", "z"): {"nodes": [[0, 0], [1, 0.999]]}}
    handmade(parts, shapes={"x": "increasing", "z": "linear"}, interactions=[("x", "z")])
    assert broken(shapelab) == [(["x"], "increasing", 2)]


@pytest.mark.parametrize(("rise", "status"), [(1.0, 0), (0.99, 1)])
def test_parts_that_fall_count_against_the_whole_score(shapelab, rise, status):
    """Each lattice falls by 1 somewhere, but never for the same z."""
    triple = np.zeros((2, 2, 2))
    triple[1, 1] = -1
    parts = {
        ("x",): {"nodes": [0, rise]},
        ("x", "z"): {"nodes": [[0, 0], [-1, 0]]},
        ("x", "z", "w"): {"nodes": triple},
    }
    handmade(parts, shapes={"x": "increasing"}, interactions=[("x", "z"), ("x", "z", "w")])
    shapelab("verify", "m.json", status=status)


def test_a_term_without_its_label_is_held_to_the_parameters(shapelab, saved):
    saved("regression")

    def change(parts):
        for axis in (axis for part in parts.values() for axis in part["axes"]):
            if axis["feature"] == "grade":
                axis |= {"shape": "free", "order": []}
        parts["grade",]["nodes"][0] = 1e5

    tamper(change)
    assert broken(shapelab) == [(["grade"], "increasing along the order of its levels", 2)]


@pytest.mark.parametrize("seed", range(5))
def test_the_least_sum_against_brute_force(seed):
    generator, sizes = np.random.default_rng(seed), {"a": 2, "b": 3, "c": 4, "d": 2}
    groups = [(), ("a",), ("b", "a"), ("b", "c"), ("c", "a"), ("d", "c")]
    factors = [(names, generator.normal(size=[sizes[n] for n in names])) for names in groups]

    def total(where):
        return sum(table[tuple(where[name] for name in names)] for names, table in factors)

    least, where = least_sum(factors)
    everywhere = itertools.product(*map(range, sizes.values()))
    assert least == pytest.approx(
        min(total(dict(zip(sizes, at, strict=True))) for at in everywhere)
    )
    assert least == pytest.approx(total(where))


def test_no_solver_is_imported(shapelab, saved):
    saved("two classes")
    script = (
        "import sys; from shapelab.cli.app import app\n"
        "app(['verify', 'm.json'], standalone_mode=False); print(*sys.modules)"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert b"Every declared shape holds" in output
    assert not re.search(rb"shapelab\.lattice\.(solvers|design|fitting|estimator)", output)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "not a whole JSON file"),
        (lambda text: "[" * 100_000, "not a whole JSON file"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "upgrade"),
        (lambda text: text.replace('"nodes": [', '"nodes": [1, ', 1), "damaged.*nodes"),
        (lambda text: text.replace('"left_slope": 0.0', '"left_slope": NaN'), "damaged.*finite"),
    ],
)
def test_a_damaged_file_is_refused_by_every_command(shapelab, saved, damage, message):
    saved("two classes")
    Path("m.json").write_text(damage(Path("m.json").read_text("utf-8")), "utf-8")
    for command, *rest in [
        ["verify"],
        ["export", "--format=sql"],
        ["predict", "t.csv", "--out=p.csv"],
    ]:
        assert re.search(message, shapelab(command, "m.json", *rest, status=2))
    assert "cannot read gone.json" in shapelab("verify", "gone.json", status=2)
