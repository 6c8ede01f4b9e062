import pytest

from shapelab.config.loading import examples, load_config
from shapelab.config.schema import Config
from shapelab.core.errors import InputError

DATA = "data: {path: t.csv, target: y}\n"
LATTICE = DATA + "model:\n  kind: lattice\n"


@pytest.fixture
def load(write):
    return lambda text, *overrides: load_config(str(write("c.yaml", text)), overrides).config


def test_numbers_are_numbers_and_names_are_names(load):
    config = load(
        "data: {path: t.csv, target: on, positive: yes, drop: [NO, 010, 1e3, 2020-01-01]}\n"
        "model: {kind: lattice, alpha: 1e-3, n_knots: 010, shapes: {off: in, null: l, 7: de}}"
    )
    assert (config.model.alpha, config.model.n_knots) == (0.001, 10)
    assert (config.data.target, config.data.positive) == ("on", ["yes"])
    assert config.data.drop == ["NO", "010", "1e3", "2020-01-01"]
    assert config.model.shapes == {"off": "increasing", "null": "linear", "7": "decreasing"}


def test_set_adds_replaces_and_removes_keys(load):
    config = load(
        LATTICE + "  alpha: 5\n  n_knots: 4\n  shapes: {a: linear}",
        "model.alpha=1e-4",
        "model.n_knots=null",
        "model.shapes.Sepal.Length=convex increasing",
        "model.knots.a=[1, 2e1]",
        "evaluation.folds=3",
        "seed=7",
    )
    assert (config.model.alpha, config.model.n_knots, config.evaluation.folds) == (1e-4, "auto", 3)
    assert config.model.shapes == {"a": "linear", "Sepal.Length": "convex increasing"}
    assert config.model.knots == {"a": [1, 20]}
    assert config.model.build().random_state == 7


def test_anchors_merge_and_set_changes_one_use_alone(load):
    text = (
        "data:\n  tasks:\n    a: &a {path: a.csv, target: y}\n    b: *a\n"
        "    c: {<<: *a, path: c.csv}\nmodel: {kind: bouts}"
    )
    tasks = load(text, "data.tasks.b.path=b.csv").data.tasks
    assert [task.path for task in tasks.values()] == ["a.csv", "b.csv", "c.csv"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LATTICE + "  alpah: 1", "c.yaml: model: unknown key 'alpah'; did you mean 'alpha'"),
        (LATTICE + "evaluaton: {}", "did you mean 'evaluation'"),
        (LATTICE + "evaluation: {fold: 3}", "evaluation: unknown key 'fold'; did you mean 'folds'"),
        (LATTICE + "  shapes: {a: convx}", "model.shapes.a: .*did you mean 'convex'"),
        (LATTICE + "  shapes: [a]", "model.shapes: expected a mapping"),
        (LATTICE + "  loss: hing", "model.loss: should be 'logistic', 'hinge'"),
        (LATTICE + "  alpha: true", "model.alpha: expected a number"),
        (LATTICE + "  alpha: 1\n  alpha: 2", "line 5: the key 'alpha' repeats line 4"),
        (LATTICE + "\talpha: 1", "line 4: .*not tabs"),
        (LATTICE + "seed: -1", "seed: should be greater"),
        (LATTICE + "seed: !!python/name:os.system", "line 4"),
        (DATA + "model: {kind: latice}", "did you mean 'lattice'"),
        (DATA + "model: {alpha: 1}", "give a 'kind'"),
        (DATA + "model: {kind: bouts}\nevaluation: {folds: 3}", "unknown key 'folds'.*'split'"),
        (DATA + "model: {kind: bouts}\nevaluation: {split: [1, 1, 1]}", "add up to 3"),
        (DATA, "model: this key is required"),
        ("data: {path: t.csv}\nmodel: {kind: bouts}", "give 'target'"),
        ("data: {path: t.csv, targets: [a, b]}\nmodel: {kind: lattice}", "fits one task"),
        ("data: {path: t, target: y, features: [y]}\nmodel: {kind: bouts}", "out of 'features'"),
        (LATTICE + "sweep: {alpa: [1]}", "sweep: .*did you mean 'alpha'"),
        (LATTICE + "sweep: {alpha: [1, -1]}", "sweep.alpha: should be greater than 0"),
        (LATTICE + "sweep: {alpha: 1}", "give a list, or a range"),
        (LATTICE + "sweep: {alpha: {start: 0, stop: 1, points: 3}}", "alpha: start: should be"),
        (LATTICE + "sweep: {solver: [pegasos]}", "needs loss 'hinge'"),
        (LATTICE + "sweep: {alpha: &r {start: 1, stop: 2, points: 999}, tol: *r}", "the limit is"),
        (LATTICE + "baselines: [linear_sv]", "baselines.0: .*did you mean 'linear_svm'"),
        (LATTICE + "baselines: [dirty_lasso]", "not a baseline for a lattice model"),
        (LATTICE + "baselines: [{kind: pm_svm, gama: 1}]", "did you mean 'gamma'"),
        (LATTICE + "baselines: [tree, tree]", "its own 'name'"),
        (LATTICE + "stability: {repeats: 5}", "selects no features"),
        (DATA + "model: {kind: bouts}\nrecovery: {repeats: 5}", "only a simulation"),
        ("", "not a config"),
    ],
)
def test_a_bad_config_names_the_fault(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.alpha", "KEY=VALUE"),
        ("model.kind.x=1", "has no keys"),
        ("model.alpa=1", "with --set: model: .*did you mean 'alpha'"),
        ("model.alpa=null", "did you mean 'alpha'"),
    ],
)
def test_a_bad_override_names_the_fault(load, override, message):
    with pytest.raises(InputError, match=message):
        load(LATTICE, override)


def test_log_ranges(load):
    ranges = "alpha: {start: 1e-3, stop: 10, points: 5}, n_knots: {start: 2, stop: 4, points: 5}"
    grid = load(LATTICE + f"sweep: {{{ranges}}}").sweep
    assert grid == {"alpha": [0.001, 0.01, 0.1, 1, 10], "n_knots": [2, 3, 4]}


@pytest.mark.parametrize("name", examples())
def test_an_example_is_valid_and_so_is_its_resolved_form(name):
    config = load_config(name).config
    assert Config.parse(config.model_dump(mode="json"), name) == config
