"""Random models of real tables, their problem written out for Clarabel, and their guarantee.

Constraints are stated on probe inputs, far tails included, and not on shapelab's cones.
"""

from functools import reduce
from itertools import combinations, pairwise, product

import clarabel
import numpy as np
import pandas as pd
from lattice_oracle import SHAPE_NAMES, signs, solve_conic
from scipy import sparse

TURNING = {
    "peak": ["increasing", "decreasing"],
    "valley": ["decreasing", "increasing"],
    "s-shaped increasing": ["convex increasing", "concave increasing"],
    "s-shaped decreasing": ["concave decreasing", "convex decreasing"],
}
ORDERS = {"grade": [["d", "c", "b", "a"]], "school": [["none", "ba", "phd"], ["none", "trade"]]}
NUMBERS = ["age", "income", "count", "debt"]


def random_table(rng, n_rows):
    X = pd.DataFrame(
        {
            "age": rng.normal(size=n_rows),
            "income": rng.lognormal(sigma=1.5, size=n_rows),
            "count": rng.integers(5, size=n_rows) * 0.5,
            "debt": rng.uniform(size=n_rows),
            "grade": rng.choice(list("abcd"), n_rows),
            "school": rng.choice(["none", "ba", "phd", "trade", "other"], n_rows),
            "region": rng.choice(["n", "s", None], n_rows),
        }
    )
    score = np.sin(2 * X.age) + np.log(X.income) * (X["count"] - 1) + X.age * (X.grade < "c")
    X["debt"] = X.debt.mask(rng.random(n_rows) < 0.1, -999).mask(rng.random(n_rows) < 0.1)
    return X, (score + X.debt.isna() + rng.normal(size=n_rows)).to_numpy()


def random_shape(rng):
    kind, low, high = rng.integers(5), *np.sort(rng.uniform(-0.2, 1.5, size=2))
    if kind == 0:
        return rng.choice(list(TURNING)) + rng.choice(["", f" at {low}"])
    names = rng.choice(SHAPE_NAMES, 3)
    return f"{names[0]} until {low}, {names[1]} until {high}, {names[2]}" if kind == 1 else names[0]


def random_settings(rng):
    shapes = {name: str(random_shape(rng)) for name in NUMBERS}
    shapes |= {name: str(rng.choice(["increasing", "decreasing"])) for name in ORDERS}
    columns = [*NUMBERS, *ORDERS, "region"]
    groups = [rng.choice(columns, size, replace=False).tolist() for size in (2, 2, 3)]
    groups = [group for group in groups if rng.random() < 0.9 / (len(group) - 1)]
    settings = {
        "shapes": shapes,
        "categories": {"grade": ORDERS["grade"][0], "school": ORDERS["school"]},
        "special_values": {"debt": [-999]},
        "interactions": groups,
        "n_knots": int(rng.choice([3, 4, 6])),
        "alpha": 10 ** rng.uniform(-5, 0),
        "smoothing": rng.choice([0, 10 ** rng.uniform(-7, -2)]),
    }
    if groups and "region" not in groups[0]:
        settings[rng.choice(["reinforcing", "offsetting"])] = [groups[0][:2]]
    for name in NUMBERS:
        if not any(name in group for group in groups) and rng.random() < 0.3:
            steep = shapes[name] in ("free", "linear", "convex", "increasing")
            settings.setdefault("slopes", {})[name] = [0.1 if steep else -0.2, 0.3]
    return settings


def pieces(shape):
    """(shape, start, end) for each range of a settled shape."""
    if " at " in shape:
        name, point = shape.split(" at ")
        names, ends = TURNING[name], [point]
    else:
        parts = [part.split(" until ") for part in shape.split(", ")]
        names, ends = [part[0] for part in parts], [part[1] for part in parts[:-1]]
    edges = [-np.inf, *map(float, ends), np.inf]
    return [(name, *edge) for name, edge in zip(names, pairwise(edges), strict=True)]


def line(axis, distances):
    """The knots, and points at these multiples of their range beyond both ends."""
    reach = max(np.ptp(axis.knots), 1e-3) * np.array(distances)
    return np.unique([*axis.knots, *axis.knots[0] - reach, *axis.knots[-1] + reach])


def conditions(axis, shape, slopes, distances):
    """Probe values for one feature, and rows and floors for the scores there."""
    if axis.levels:
        eye = dict(zip(axis.levels, np.eye(len(axis.levels)), strict=True))
        pairs = [pair for chain in ORDERS.get(axis.feature, []) for pair in pairwise(chain)]
        rows = [signs(shape)[0] * (eye[high] - eye[low]) for low, high in pairs]
        return list(axis.levels), np.reshape(rows, (-1, len(eye))), np.zeros(len(rows))
    x = line(axis, distances)
    steps, rows, floors = np.diff(np.eye(len(x)), axis=0), [], []
    for name, start, end in pieces(shape):
        own = np.flatnonzero((x[:-1] >= start) & (x[1:] <= end))
        bends = np.diff(steps[own] / np.diff(x)[own, None], axis=0)
        bends /= np.abs(bends).max(axis=1, keepdims=True)
        direction, curvature = signs(name)
        rows += [direction * steps[own], curvature * bends, *[bends, -bends] * (name == "linear")]
    floors = [np.zeros(sum(map(len, rows)))]
    if slopes:
        rows += [steps, -steps]
        floors += [slopes[0] * np.diff(x), -slopes[1] * np.diff(x)]
    return list(x), np.vstack(rows), np.concatenate(floors)


def rises(axis, distances):
    values, rows, _ = conditions(axis, "increasing", None, distances)
    return values, rows


def worst_violation(model, score, X, rng):
    """Sweep each feature, and each declared pair, with the others at wild values."""
    axes, distances = {name: term.axis for name, term in model.terms_.items()}, [1e-3, 1, 1e3]
    wild = {
        name: [*axis.levels, None, "unseen"] if axis.levels else [*line(axis, distances), np.nan]
        for name, axis in axes.items()
    }
    checks = []
    for name, axis in axes.items():
        slopes = (model.slopes or {}).get(name)
        values, rows, floors = conditions(axis, axis.shape, slopes, distances)
        checks.append((pd.DataFrame({name: values}), rows, floors))
    for sign, pairs in ((1, model.reinforcing), (-1, model.offsetting)):
        for pair in pairs or []:
            (first, rows), (second, columns) = (rises(axes[name], distances) for name in pair)
            swept = pd.DataFrame(product(first, second), columns=pair)
            checks.append((swept, sign * np.kron(rows, columns), np.zeros(1)))
    parts = [*model.terms_.values(), *model.interactions_.values()]
    coefficients, worst = max(np.abs(part.nodes).max() for part in parts) + 1e-300, 0.0
    for swept, rows, floors in checks:
        others = {name: rng.choice(np.array(wild[name], object), 12) for name in X}
        others = pd.DataFrame(others).drop(columns=list(swept))
        frame = others.merge(swept, how="cross")[list(X)]
        scores = score(frame).reshape(12, -1)
        # Far out, a lattice multiplies its nodes' rounding by each of its features' distances.
        size = np.full(len(frame), coefficients + abs(model.intercept_))
        for name, axis in axes.items():
            if not axis.levels and len(axis.knots) > 1:
                x = frame[name].to_numpy(float)
                beyond = np.nan_to_num(np.abs(x - np.clip(x, *axis.knots[[0, -1]])))
                size = size * (1 + (beyond / np.ptp(axis.knots)) * any(axis.tails) * 1e-2)
        scale = np.maximum(np.abs(scores), size.reshape(12, -1)) @ np.abs(rows).T + 1e-300
        worst = max(worst, ((floors - scores @ rows.T) / scale).max(initial=0))
    return worst


def node_weights(axis, cells):
    """Each cell's weights on the knots or levels, then on the special codes and the blank."""
    cells = pd.Series(cells)
    if axis.levels:
        return np.column_stack([*(cells == level for level in axis.levels), cells.isna()]) * 1.0
    x, knots = cells.to_numpy(float), axis.knots
    outside = np.column_stack([*(x == code for code in axis.specials), np.isnan(x)])
    x = np.nan_to_num(x)
    inside = np.column_stack([np.interp(x, knots, unit) for unit in np.eye(len(knots))])
    ranges, steep = pieces(axis.shape), (axis.slopes[0] or 0) > 0
    for (name, start, end), edge, inner in ((ranges[0], 0, 1), (ranges[-1], -1, -2)):
        curved = (name == "linear" or signs(name)[1]) and "s-shaped" not in axis.shape
        if steep or (curved and start <= knots[inner] <= end):
            beyond = np.maximum((x - knots[edge]) / (knots[edge] - knots[inner]), 0)
            inside[:, edge] += beyond
            inside[:, inner] -= beyond
    return np.hstack([inside * ~outside.any(axis=1, keepdims=True), outside])


def bend_rows(axis, cells, weights):
    """Slope changes on the quantile scale, each over the root of the width that it stands for."""
    size = node_weights(axis, cells[:1]).shape[1]
    if len(axis.knots) < 3:
        return np.zeros((0, size))
    x, inner = cells.to_numpy(float), axis.knots[1:-1, None]
    own = ~np.isnan(x) & ~np.isin(x, axis.specials)
    below = ((x[own] < inner) + (x[own] == inner) / 2) @ weights[own] / weights[own].sum()
    widths = np.maximum(np.diff([0, *below, 1]), 0.25 / (len(inner) + 1))[:, None]
    slopes = np.diff(np.eye(len(axis.knots), size), axis=0) / widths
    return np.diff(slopes, axis=0) / np.sqrt((widths[1:] + widths[:-1]) / 2)


def part_matrices(model, axes, X, weights, unit):
    """One part's design, ridge, slope changes, constraint rows and floors."""
    by_axis = [node_weights(axis, X[axis.feature]) for axis in axes]
    used = [(np.arange(w.shape[1]) < a.n_ordinary) | w.any(axis=0) for a, w in zip(axes, by_axis)]  # noqa: B905

    def at(index, cells):
        return node_weights(axes[index], cells)[:, used[index]]

    def across(chosen, others):
        return reduce(np.kron, [chosen.get(index, each) for index, each in enumerate(others)])

    design = reduce(
        lambda a, b: (a[:, :, None] * b[:, None]).reshape(len(X), -1),
        [at(index, X[axis.feature]) for index, axis in enumerate(axes)],
    )
    reach, means = [], [np.eye(each.sum()) / np.sqrt(each.sum()) for each in used]
    for index, axis in enumerate(axes):
        reach.append(np.eye(used[index].sum()))
        if not axis.levels:
            tails = at(index, line(axis, [1])[[0, -1]]) - at(index, axis.knots[[0, -1]])
            reach[-1] = np.vstack([reach[-1], tails / np.maximum(np.abs(tails).max(), 1)])
    rows, floors, bends = [], [], []
    for index, axis in enumerate(axes):
        slopes = (model.slopes or {}).get(axis.feature)
        values, own, floor = conditions(axis, axis.shape, slopes, [1])
        rows.append(across({index: own @ at(index, values)}, reach))
        floors.append(floor / unit if slopes else np.zeros(len(rows[-1])))
        own = bend_rows(axis, X[axis.feature], weights)[:, used[index]]
        bends.append(across({index: own}, means) if len(axes) > 1 else own)
    for pair in combinations(range(len(axes)), 2):
        for sign, declared in ((1, model.reinforcing), (-1, model.offsetting)):
            if {axes[index].feature for index in pair} in map(set, declared or []):
                found = {index: rises(axes[index], []) for index in pair}
                steps = {i: own @ at(i, values) for i, (values, own) in found.items()}
                rows.append(sign * across(steps, reach))
                floors.append(np.zeros(len(rows[-1])))

    ridge = np.eye(design.shape[1])
    if len(axes) == 1 and axes[0].shape == "linear":
        # The coefficient on the standardised feature, and each other node's offset from its mean.
        own = design[:, :2].any(axis=1)
        centre = np.average(design[own, 1], weights=weights[own])
        spread = np.sqrt(np.average((design[own, 1] - centre) ** 2, weights=weights[own]))
        ridge[:2, :2] = [[1 - centre, centre], [-spread, spread]]
        ridge[0] *= 1e3  # Its mean is 0.
    rows, floors = np.vstack(rows), np.concatenate(floors)
    real = np.abs(rows).max(axis=1) > 1e-12
    return design, ridge, np.vstack(bends), rows[real], floors[real]


def optimum(model, X, y, weights):
    """Clarabel's least objective for the model's nodes and penalties, and the scores there.

    A classifier's `y` holds its classes' positions. Its loss must be the hinge.
    """
    weights, unit, centre = weights / weights.sum(), 1.0, 0.0
    if model.loss == "hinge":
        targets = np.concatenate([np.where(y > k, 1.0, -1.0) for k in range(y.max())])
    else:
        centre = np.average(y, weights=weights)
        unit = np.sqrt(np.average((y - centre) ** 2, weights=weights))
        targets = (y - centre) / unit
    parts = model.terms_ | model.interactions_
    designs, ridges, bends, rows, floors = zip(
        *(part_matrices(model, part.axes, X, weights, unit) for part in parts.values()), strict=True
    )
    copies, n = len(targets) // len(X), len(targets)
    design = np.hstack([np.tile(np.hstack(designs), (copies, 1)), np.eye(copies).repeat(len(X), 0)])
    penalties = [
        model.alpha_[key] * ridge.T @ ridge + model.smoothing_[key] * bend.T @ bend
        for key, ridge, bend in zip(parts, ridges, bends, strict=True)
    ]
    penalty = sparse.block_diag([*penalties, np.zeros((copies, copies))])
    shape = sparse.block_diag([*rows, np.zeros((0, copies))])

    # A row's loss is r^2 / 2 for the part r of its residual, plus a price on the rest, `cost`.
    width = getattr(model, "width_", 0) / unit
    up, down, free_of_charge = {
        "hinge": (1.0 * (targets > 0), 1.0 * (targets < 0), 0),
        "quantile": (getattr(model, "quantile", 0), 1 - getattr(model, "quantile", 0), 0),
        "epsilon_insensitive": (1, 1, width),
        "huber": (width, width, 0),
        "squared": (1e3, 1e3, 0),
    }[model.loss]
    eye, smooth = sparse.eye(n), model.loss in ("huber", "squared")
    up, down = (sparse.diags(np.full(n, each, float)) for each in (up, down))
    matrix = sparse.bmat(
        [
            [-shape, None, None],
            [-up @ design, -up * smooth, -eye],
            [down @ design, down * smooth, -eye],
            [None, None, -eye],
        ]
    )
    limits = [
        -np.concatenate(floors),
        free_of_charge - up @ targets,
        free_of_charge + down @ targets,
    ]
    row_weights, p = np.tile(weights / copies, copies), design.shape[1]
    quadratic = sparse.block_diag([penalty, sparse.diags(row_weights), 0 * eye])
    linear = np.concatenate([np.zeros(p + n), row_weights])
    right, cones = (
        np.concatenate([*limits, np.zeros(n)]),
        [clarabel.NonnegativeConeT(matrix.shape[0])],
    )
    x = solve_conic(n * quadratic, n * linear, matrix, right, cones)
    scores = (design @ x[:p]).reshape(copies, -1).mean(axis=0)
    return x @ quadratic @ x / 2 + linear @ x, centre + unit * scores
