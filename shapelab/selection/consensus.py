"""Select on resamples, and keep the features that gain most over all of them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from shapelab.core.compiled import Floats, Mask
from shapelab.selection.boosting import Boosted, boost
from shapelab.selection.preparation import PreparedTasks
from shapelab.selection.rules import Rules
from shapelab.selection.settings import BoUTSSettings
from shapelab.selection.splitting import LEAST_GAIN

_KEPT_SHARE = 0.8


def agreed_rules(prepared: PreparedTasks, rules: Rules, settings: BoUTSSettings) -> Rules:
    """Rules that force the features with the most gain over the resamples, and bar all others.

    The fit on all rows decides how many there are. A majority vote would not do: near-substitutes
    divide their votes, and the sets would lose more than half of their members.
    """
    whole = boost(prepared, rules, settings)
    sizes, (shared, own) = whole.selection(), _worth(whole, rules)
    smaller = replace(
        rules,
        universal_penalties=_for_fewer_rows(rules.universal_penalties),
        specific_penalties=_for_fewer_rows(rules.specific_penalties),
    )

    def resampled(given: Rules, options: BoUTSSettings) -> Iterator[tuple[Floats, Floats]]:
        for number in range(settings.consensus):
            part = prepared.take(_resample(prepared, settings.random_state or 0, number))
            yield _worth(boost(part, given, options), rules)

    if sizes.universal:
        first_stage = settings.model_copy(update={"n_specific_rounds": 0})
        shared = sum((worth for worth, _ in resampled(smaller, first_stage)), shared)
    universal = _elected(prepared, shared, rules.forced, len(sizes.universal))
    if any(sizes.specific):
        # With the universal set fixed, no task spends its places on stand-ins for that set.
        settled = replace(smaller, forced=universal, max_universal=len(universal))
        own = np.sum([worth for _, worth in resampled(settled, settings)], axis=0)
    own[:, universal] = 0
    specific = [
        _elected(prepared, worth, [at for at in forced if at not in universal], len(plain))
        for worth, forced, plain in zip(own, rules.forced_own, sizes.specific, strict=True)
    ]
    return replace(
        rules, forced=universal, forced_own=specific, allowed=np.zeros_like(rules.allowed)
    )


def _for_fewer_rows(penalties: list[float | None]) -> list[float | None]:
    return [penalty and _KEPT_SHARE * penalty for penalty in penalties]


def _worth(boosted: Boosted, rules: Rules) -> tuple[Floats, Floats]:
    """Each feature's share of the gain for its cost: as a universal feature, and in each task."""
    n_features, first = len(rules.costs), boosted.shared
    first_gains = first.gains(n_features).T[np.argsort(first.tasks)]
    gains = first_gains + [stage.gains(n_features)[:, 0] for stage in boosted.own]
    totals = np.array([[stage.responses[0].total] for stage in boosted.own])
    own = gains / totals / np.maximum(rules.costs, LEAST_GAIN)
    is_universal = np.isin(np.arange(n_features), boosted.universal)
    return np.sort(own, axis=0).sum(axis=0) * is_universal, own


def _resample(prepared: PreparedTasks, seed: int, number: int) -> list[Mask]:
    kept = []
    for each in prepared.observations:
        places = np.random.default_rng([seed, number]).permutation(len(each.rows))
        kept.append((places < _KEPT_SHARE * len(places))[each.of_row])
    return kept


def _elected(prepared: PreparedTasks, worth: Floats, forced: list[int], size: int) -> list[int]:
    order = prepared.ranking[np.argsort(-worth[prepared.ranking], kind="stable")]
    others = [at for at in order[worth[order] > 0].tolist() if at not in forced]
    return forced + others[: max(size - len(forced), 0)]
