"""A config past a limit is refused before it is expanded."""

import pytest

START = "data: {path: t.csv, target: y}\nmodel: {kind: lattice}\n"
LISTS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
MERGES = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60)
)
RANGE = "{start: 0.001, stop: 1, points: 1000}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#" * 1_000_000, "1,000,000 characters"),
        (LISTS, "aliases expand"),
        (MERGES, "aliases expand"),
        ("a: &a [*a]", "aliases expand"),
        ("a: " + "[" * 600, "nested too deeply"),
        (f"sweep: {{alpha: {RANGE}, tol: {RANGE}}}", "limit is 100000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_config_past_a_limit(shapelab, write, text, message):
    assert message in shapelab("sweep", write("c.yaml", START + text), status=2)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        (f"model.knots.x={list(range(10_001))}", "coefficients, and the limit is 10,000"),
        ("data.target_kind=classes", "the limit for classes is 100"),
    ],
    ids=["coefficients", "classes"],
)
def test_a_model_past_a_limit(shapelab, write, option, message):
    write("t.csv", "x,y\n" + "".join(f"{n},{n}\n" for n in range(101)))
    assert message in shapelab("train", write("c.yaml", START), "--set", option, status=2)
