"""The paired intervals, against scipy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from shapelab.report import intervals
from shapelab.report.intervals import corrected_t, group_bootstrap


def test_the_corrected_t_is_the_paired_t_widened_for_overlapping_folds():
    first, second = np.random.default_rng(0).uniform(0.8, 0.9, size=(2, 10))
    plain = stats.ttest_rel(first, second)
    widening = np.sqrt(1 + 10 * (0.1 / 0.9))
    low, high = plain.confidence_interval()
    ours = corrected_t(first - second, folds=10)
    assert (ours.low + ours.high) / 2 == pytest.approx((low + high) / 2)
    assert ours.high - ours.low == pytest.approx((high - low) * widening)
    assert ours.p_value == pytest.approx(2 * stats.t.sf(abs(plain.statistic) / widening, 9))


def test_folds_without_spread_have_no_p_value():
    np.testing.assert_equal(tuple(corrected_t([0, 0, 0], 3)), (0, 0, 0, np.nan))
    np.testing.assert_equal(tuple(corrected_t([0.1], 3)), (0.1, np.nan, np.nan, np.nan))


def predictions(y, guess, groups):
    columns = {"group": groups, "target": y, "prediction": guess, "error": np.abs(y - guess) / 2}
    return pd.DataFrame(columns).assign(weight=1.0).rename_axis("row").reset_index()


def test_the_bootstrap_matches_scipys_over_whole_groups(monkeypatch):
    monkeypatch.setattr(intervals, "N_RESAMPLES", 10_000)
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), rng.integers(1, 9, size=60))
    # A group's rows are alike, so drawing single rows would give far narrower intervals.
    y, miss_1, miss_2 = rng.normal(size=(3, 60))[:, groups]
    one, two = y + 0.4 * miss_1, y + 0.6 * miss_2
    members = [np.flatnonzero(groups == group) for group in range(60)]

    def both(drawn):
        at = np.concatenate([members[group] for group in drawn])
        r2 = [1 - np.mean((y - guess)[at] ** 2) / np.var(y[at]) for guess in (one, two)]
        return r2[0] - r2[1], np.mean(np.abs(y - one)[at] - np.abs(y - two)[at]) / 2

    low, high = stats.bootstrap(
        (np.arange(60),),
        both,
        vectorized=False,
        method="percentile",
        n_resamples=3000,
        random_state=1,
    ).confidence_interval
    shuffled = predictions(y, two, groups).sample(frac=1, random_state=0)
    ours = np.array(group_bootstrap(predictions(y, one, groups), shuffled, seed=0))
    np.testing.assert_allclose(ours[:, 0], both(range(60)))
    assert (np.abs(ours[:, 1:3] - np.c_[low, high]) < 0.05 * (high - low)[:, None]).all()


def test_one_group_has_no_interval_and_a_constant_target_no_r2():
    y = np.full(4, 0.1)
    r2, nae = group_bootstrap(predictions(y, y, "g"), predictions(y, y + 1, "g"), seed=0)
    assert np.isnan([*r2, nae.low, nae.high]).all()
    assert nae.mean == pytest.approx(-0.5)
