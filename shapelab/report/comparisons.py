"""Decode a selector run's models, and pick those that each comparison sets side by side."""

from dataclasses import dataclass

import pandas as pd

from shapelab.report.intervals import group_bootstrap
from shapelab.report.run import Run

_SCORES = {
    "train_r2": ("train", "r2"),
    "validation_r2": ("validation", "r2"),
    "test_r2": ("test", "r2"),
    "test_nae": ("test", "nae"),
}
_DESCRIPTION = ["selector", "refit", "feature_set"]


@dataclass(frozen=True)
class Models:
    """`rows` has a row per task and model: what it is, its feature counts and its scores.

    `refit` is the regressor that judges selections, and `selector` is the run's own.
    """

    rows: pd.DataFrame
    selector: str
    refit: str

    @classmethod
    def of(cls, run: Run) -> "Models":
        scores, key = run["scores"], ["model", "task"]
        rows = scores[key].drop_duplicates().merge(run["models"], how="left", on=key)
        rows[_DESCRIPTION] = rows[_DESCRIPTION].fillna("")
        for name, (split, metric) in _SCORES.items():
            own = scores.loc[(scores["split"] == split) & (scores["metric"] == metric)]
            rows = rows.merge(own[[*key, "value"]].rename(columns={"value": name}), "left", key)
        rows = rows.sort_values("task", key=lambda tasks: tasks.factorize()[0], kind="stable")
        refits = [refit for refit in rows["refit"] if refit]
        refit = "lightgbm" if "lightgbm" in refits or not refits else refits[0]
        return cls(rows, run.kind, refit)

    @property
    def headline(self) -> pd.DataFrame:
        """All but the other refits."""
        return self.rows[self.rows["refit"].isin(["", self.refit])]

    @property
    def judged(self) -> pd.DataFrame:
        return self.rows[self.rows["refit"] == self.refit]

    @property
    def ablation(self) -> pd.DataFrame:
        return self.judged[self.judged["selector"].isin(["", self.selector])]

    def methods(self, *feature_sets: str) -> pd.DataFrame:
        """Every selector's features of the given sets, or nothing if there is one selector."""
        rows = self.judged[self.judged["feature_set"].isin(feature_sets)]
        return rows if rows["selector"].nunique() > 1 else rows[:0]

    @property
    def refits(self) -> pd.DataFrame:
        """The feature sets with more than one refit, each described in the column `features`."""
        rows = self.rows[self.rows["refit"] != ""]
        rows = rows.assign(features=(rows["selector"] + " " + rows["feature_set"]).str.strip())
        return rows[rows.groupby("features")["refit"].transform("nunique") > 1]

    def references(self) -> dict[str, str]:
        """For each model, the one that differs from it in one respect; else the main model."""
        described = self.rows.drop_duplicates("model").set_index("model")[_DESCRIPTION]
        names = {tuple(description): name for name, *description in described.itertuples()}
        references = {}
        for name, selector, refit, feature_set in described.itertuples():
            if feature_set == "all" and refit == self.refit:
                continue
            if refit != self.refit:
                wanted = (selector, self.refit, feature_set)
            elif selector != self.selector:
                wanted = (self.selector, refit, feature_set)
            else:
                wanted = ("", refit, "all")
            if (reference := names.get(wanted, self.selector)) != name:
                references[name] = reference
        return references


def bootstrap_differences(run: Run) -> pd.DataFrame:
    """Each model's test scores minus those of its reference, by task."""
    models = Models.of(run)
    predictions = dict(list(run["predictions"].groupby(["task", "model"])))
    references, rows = models.references(), []
    for task, model in zip(models.rows["task"], models.rows["model"], strict=True):
        against = references.get(model)
        if (task, model) in predictions and (task, against) in predictions:
            pair = predictions[task, model], predictions[task, against]
            r2, nae = group_bootstrap(*pair, run.settings.seed)
            rows.append((task, model, against, *r2[:3], *nae[:3]))
    figures = [f"{metric}{part}" for metric in ("r2", "nae") for part in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=["task", "model", "against", *figures])
