"""The scale of a credit score."""

import math
from dataclasses import dataclass

from shapelab.core.errors import InputError
from shapelab.deploy.saved import NamedScore
from shapelab.lattice.settings import ClassifierSettings


@dataclass(frozen=True)
class PointsScale:
    """`points` at `odds` to 1 against the positive class; `pdo` more double them."""

    points: float
    odds: float
    pdo: float

    def __post_init__(self) -> None:
        finite = all(map(math.isfinite, (self.points, self.odds, self.pdo)))
        if not finite or self.odds <= 0 or self.pdo == 0:
            raise InputError(
                "give finite numbers, with --odds above 0 and --pdo not 0, as in --points 600 "
                "--odds 50 --pdo 20"
            )

    def apply(self, named: NamedScore) -> NamedScore:
        model, settings = named.model, named.model.settings()
        if not (
            isinstance(settings, ClassifierSettings)
            and (settings.loss == "logistic" or settings.calibrate)
            and model.classes is not None
            and len(model.classes.values) == 2
        ):
            raise InputError(
                "--points needs a score in log-odds: two classes, with the logistic loss or with "
                "calibrate; export this model without it"
            )
        factor = self.pdo / math.log(2)
        scaled = named.score.mapped(-factor, self.points - factor * math.log(self.odds))
        return NamedScore("points" + named.name.removeprefix("score"), scaled, model)
