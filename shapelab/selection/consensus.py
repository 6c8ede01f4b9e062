"""Select on resamples, and keep what they agree on."""

from dataclasses import replace

import numpy as np

from shapelab.core.compiled import Floats, Mask
from shapelab.selection.boosting import boost
from shapelab.selection.preparation import PreparedTasks
from shapelab.selection.rules import Rules
from shapelab.selection.settings import BoUTSSettings

_KEPT_SHARE = 0.8
_MAJORITY = 0.5


def agreed_rules(prepared: PreparedTasks, rules: Rules, settings: BoUTSSettings) -> Rules:
    """Rules that force the features which most resamples select, and bar all others."""
    votes = np.zeros((len(prepared.tasks), len(prepared.features)))
    shared = np.zeros(len(prepared.features))
    for number in range(settings.consensus):
        part = prepared.take(_resample(prepared, settings.random_state or 0, number))
        selection = boost(part, rules, settings).selection()
        shared[selection.universal] += 1 / settings.consensus
        for task, own in enumerate(selection.specific):
            votes[task, selection.universal + own] += 1 / settings.consensus
    universal = _elected(prepared, shared, rules.max_universal)
    votes[:, universal] = 0
    specific = [_elected(prepared, own, rules.max_specific) for own in votes]
    return replace(
        rules, forced=universal, forced_own=specific, allowed=np.zeros_like(rules.allowed)
    )


def _resample(prepared: PreparedTasks, seed: int, number: int) -> list[Mask]:
    kept = []
    for each in prepared.observations:
        places = np.random.default_rng([seed, number]).permutation(len(each.rows))
        kept.append((places < _KEPT_SHARE * len(places))[each.of_row])
    return kept


def _elected(prepared: PreparedTasks, votes: Floats, budget: int | None) -> list[int]:
    order = prepared.ranking[np.argsort(-votes[prepared.ranking], kind="stable")]
    return order[votes[order] > _MAJORITY][:budget].tolist()
