"""Prove a score's shapes from its numbers, or find inputs that break them.

With the other features fixed, a score is linear between one feature's probes, so its shape comes
down to finitely many inequalities. Each of those is in turn linear between the probes of every
other feature. So it holds everywhere exactly when it holds at all their probes, and its margin
does not shrink along any of their tails.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from shapelab.core.columns import Feature
from shapelab.core.compiled import Floats
from shapelab.core.errors import InputError
from shapelab.deploy.claims import Claim, Inequalities, list_claims
from shapelab.deploy.minimum import Factor, least_sum
from shapelab.deploy.probes import tabulate
from shapelab.lattice.settings import ClassifierSettings, LatticeSettings
from shapelab.lattice.terms import FittedScore

# A shortfall below this share of the values that are compared counts as rounding.
TOLERANCE = 1e-12
# A model with very large values may need more forgiven than this, and its verdict then says so.
_NEGLIGIBLE = 1e-9
_MOST_DOUBLINGS = 200


@dataclass(frozen=True)
class Verdict:
    """`inputs` break the claim, with these `scores`. With none, it holds but for `rounding`."""

    claim: Claim
    inputs: list[dict[Feature, Any]]
    scores: list[float]
    rounding: float = 0.0


def certify(score: FittedScore, settings: LatticeSettings) -> list[Verdict]:
    with np.errstate(all="ignore"):
        strict, lenient = (_Prover(score, settings, most) for most in (_NEGLIGIBLE, np.inf))
        verdicts = list(map(strict.judge, strict.claims))
        for at, verdict in enumerate(verdicts):
            if verdict.inputs and not lenient.judge(verdict.claim).inputs:
                verdicts[at] = Verdict(verdict.claim, [], [], lenient.rounding)
        return verdicts


class _Prover:
    def __init__(self, score: FittedScore, settings: LatticeSettings, most: float) -> None:
        self.score = score
        self.claims, self.probes = list_claims(score, settings)
        self.tables: list[Factor] = []
        for part in score.parts:
            names = tuple(axis.feature for axis in part.axes)
            self.tables.append((names, tabulate(part, [self.probes[name] for name in names])))
        if not all(np.isfinite(4 * table).all() for _, table in self.tables):
            raise InputError("the model's numbers overflow a float, so it is damaged; fit it again")
        # Adding a huge constant to a term must not make its faults pass for rounding.
        spread = max(np.ptp(table) for _, table in self.tables)
        self.rounding = min(max(TOLERANCE * spread, 1e-15 * abs(score.intercept)), most)
        # An interaction's values near 0 carry the rounding of those from which they were computed.
        self.slack = self.rounding
        if isinstance(settings, ClassifierSettings):
            self.slack = min(self.slack, _NEGLIGIBLE)
        # Features with no part in a fault stay where their own terms cannot drown it.
        self.quiet = {
            names[0]: self.probes[names[0]].cells[self._quietest(names[0], table)]
            for names, table in self.tables
            if len(names) == 1
        }

    def judge(self, claim: Claim) -> Verdict:
        own = [factor for factor in self.tables if set(claim.features) <= set(factor[0])]
        partners = [[name for name in names if name not in claim.features] for names, _ in own]
        curving = [[name for name in names if self.probes[name].n_line] for names in partners]
        escapes = [each for n in (0, 1, 2) for names in curving for each in combinations(names, n)]
        for far in dict.fromkeys(map(frozenset, escapes)):
            faults = [
                (*fault, rows)
                for rows in claim.inequalities
                for fault in self._faults(claim, rows, own, far)
            ]
            if faults:
                _, row, where, rows = min(faults, key=lambda fault: fault[0])
                return self._counterexample(claim, rows, row, where, far)
        return Verdict(claim, [], [])

    def _faults(
        self, claim: Claim, rows: Inequalities, own: list[Factor], far: frozenset[Feature]
    ) -> Iterator[tuple[float, int, dict[Feature, int]]]:
        """A broken row with its margin and the others' probes, as those in `far` run off to a tail.

        Far enough out, only the parts that have all of those features count.
        """
        margins = [self._margins(claim, rows, each, far) for each in own if far <= set(each[0])]
        floors = (0 if far else 1) * (rows.floors - TOLERANCE * np.abs(rows.floors))
        base = self.slack * any(len(names) > 1 for names, _ in own) - floors
        # Every part at its own worst is a bound, which settles a sound model at once.
        bounds = base + sum(table.min(axis=tuple(range(1, table.ndim))) for _, table in margins)
        for row in np.argsort(bounds)[: np.sum(bounds < 0)]:
            least, where = least_sum([(names, table[row]) for names, table in margins])
            if least + base[row] < 0:
                yield least + base[row], row, where
                return

    def _margins(
        self, claim: Claim, rows: Inequalities, factor: Factor, far: frozenset[Feature]
    ) -> Factor:
        """One part's share of each row's margin, rounding forgiven, by its partners' probes."""
        names, table = factor
        partners = tuple(name for name in names if name not in claim.features)
        at_rows = table.transpose([names.index(n) for n in claim.features + partners])[rows.probes]
        margins = np.einsum("rk,rk...->r...", rows.weights, at_rows)
        sizes = np.einsum("rk,rk...->r...", np.abs(rows.weights), np.abs(at_rows))
        for axis, name in enumerate(partners, start=1):
            if name in far:
                ends, beyond = self.probes[name].tails
                margins = margins.take(beyond, axis) - margins.take(ends, axis)
                sizes = sizes.take(beyond, axis) + sizes.take(ends, axis)
        return partners, margins + np.minimum(TOLERANCE * sizes, self.rounding)

    def _counterexample(
        self,
        claim: Claim,
        rows: Inequalities,
        row: int,
        where: dict[Feature, int],
        far: frozenset[Feature],
    ) -> Verdict:
        varied = {
            name: self.probes[name].cells[positions[row]]
            for name, positions in zip(claim.features, rows.probes, strict=True)
        }
        fixed = self.quiet | {name: self.probes[name].cells[at] for name, at in where.items()}
        weights = rows.weights[row]
        for doubling in range(_MOST_DOUBLINGS):
            for name in far:
                cells, (ends, beyond) = self.probes[name].cells, self.probes[name].tails
                end, outside = cells[ends[where[name]]], cells[beyond[where[name]]]
                fixed[name] = end + (outside - end) * 2.0**doubling
            columns = {name: np.full(len(weights), cell) for name, cell in fixed.items()} | varied
            scores = self.score(columns)
            if weights @ scores - rows.floors[row] < -1e-14 * np.abs(scores).max() or not far:
                break
        kept = list(range(len(weights)))
        if rows.curved:
            kept = _worst_triple(varied[claim.features[0]], scores * weights[-1])
        inputs = [{name: column.tolist()[at] for name, column in columns.items()} for at in kept]
        return Verdict(claim, inputs, [float(scores[at]) for at in kept])

    def _quietest(self, name: Feature, table: Floats) -> int:
        n_line = self.probes[name].n_line
        ordinary = slice(1, n_line - 1) if n_line else slice(0, max(len(table) - 2, 1))
        return ordinary.start + int(np.abs(table[ordinary]).argmin())


def _worst_triple(x: Floats, scores: Floats) -> list[int]:
    """Of the ends of two segments, the three whose middle lies furthest above its chord."""

    def bulge(triple: tuple[int, int, int]) -> float:
        low, middle, high = triple
        return scores[middle] - np.interp(x[middle], x[[low, high]], scores[[low, high]])

    return list(max(combinations(np.unique(x, return_index=True)[1].tolist(), 3), key=bulge))
