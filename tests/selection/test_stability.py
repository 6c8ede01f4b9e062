import math

import numpy as np
import pytest

from shapelab import selection_stability


def masks(rows):
    return [[int(bit) for bit in row] for row in rows.split()]


def test_the_reference_values_of_nogueira_and_others():
    first = selection_stability(masks("110001 110000 101000 110010 110100"))
    second = selection_stability(masks("100100 010011 101000 100010 011001"))
    assert (first.value, first.variance) == pytest.approx((0.3212669683, 0.01344864), abs=1e-10)
    assert (second.value, second.variance) == pytest.approx((-0.1805555556, 0.003288073), abs=1e-10)
    reach = 1.959963985 * math.sqrt(0.01344864)
    assert first.interval == pytest.approx((0.3212669683 - reach, 0.3212669683 + reach))
    expected = (3.8789578964, 1.0490491e-4, 3.8789578964 * math.sqrt(2))
    assert first.compare(second) == pytest.approx(expected, rel=1e-7)


def test_the_interval_covers_the_true_stability():
    rng, chances = np.random.default_rng(0), np.linspace(0.02, 0.9, 30)
    truth = 1 - np.mean(chances * (1 - chances)) / (chances.mean() * (1 - chances.mean()))
    intervals = [selection_stability(rng.random((100, 30)) < chances).interval for _ in range(400)]
    assert np.mean([low <= truth <= high for low, high in intervals]) == pytest.approx(
        0.95, abs=0.03
    )


def test_identical_runs():
    same = selection_stability(masks("110 110 110"))
    assert (same.value, same.variance, same.interval) == (1, 0, (1, 1))
    assert np.isnan(same.compare(same)).all()


@pytest.mark.parametrize("rows", ["000 000", "111 111"])
def test_undefined(rows):
    result = selection_stability(masks(rows))
    assert np.isnan([result.value, result.variance, *result.interval]).all()
    assert np.isnan(selection_stability(masks("100 110")).compare(result)).all()


@pytest.mark.parametrize(
    ("given", "message"), [([[1, 0]], "two runs"), ([[0, 2], [1, 3]], "0 and 1")]
)
def test_bad_masks(given, message):
    with pytest.raises(ValueError, match=message):
        selection_stability(given)
