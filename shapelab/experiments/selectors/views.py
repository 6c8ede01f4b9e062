"""Descriptions of the data and the selected features, from which a report draws its figures."""

from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.cluster import spectral_clustering
from sklearn.manifold import TSNE

from shapelab.experiments.selectors.inputs import indicators
from shapelab.experiments.selectors.methods import Choice
from shapelab.tables.dataset import Dataset

# The paper's number, for as long as that leaves two features to a cluster.
_CLUSTERS = 5


def target_correlations(data: Dataset) -> dict[str, pd.DataFrame]:
    """Spearman's correlation of each pair of targets, over the ids that they share.

    Three or more classes have no order, so their tasks are left out.
    """
    unordered = [task for task, classes in data.task_classes.items() if len(classes.labels) > 2]
    targets = pd.Series(data.y).groupby([data.groups, data.tasks]).mean().unstack()
    rows = []
    for first, second in combinations([t for t in data.task_names if t not in unordered], 2):
        if len(shared := targets[[first, second]].dropna()) >= 3:
            rows.append((first, second, shared.corr("spearman").iloc[0, 1], len(shared)))
    columns = ["first", "second", "spearman", "n_shared"]
    return {"target_correlations": pd.DataFrame(rows, columns=columns)}


def feature_clusters(choice: Choice, data: Dataset, seed: int) -> dict[str, pd.DataFrame]:
    """Spectral clusters of the absolute Spearman correlation, averaged over the tasks.

    A task in which either feature is constant or blank is left out of that pair's mean.
    Categories have no ranks, and are in no cluster.
    """
    names = list(dict.fromkeys(f for task in data.task_names for f in choice.features(task)))
    names = [name for name in names if name not in data.categorical]
    if len(names) < 2:
        return {}
    by_task = [data.task(task).X[names].corr("spearman").abs() for task in data.task_names]
    mean = pd.concat(by_task).groupby(level=0).mean().loc[names].fillna(0)
    labels = np.zeros(len(names))
    if (n_clusters := min(_CLUSTERS, len(names) // 2)) > 1:
        labels = spectral_clustering(
            mean.to_numpy(), n_clusters=n_clusters, assign_labels="cluster_qr", random_state=seed
        )
    pairs = [(first, second, mean.at[first, second]) for first in names for second in names]
    roles = ["universal" if name in choice.universal else "specific" for name in names]
    return {
        "feature_correlations": pd.DataFrame(pairs, columns=["first", "second", "correlation"]),
        "clusters": pd.DataFrame(
            {"feature": names, "role": roles, "cluster": pd.factorize(labels)[0] + 1}
        ),
    }


def tsne_map(data: Dataset, n_rows: int, seed: int) -> dict[str, pd.DataFrame]:
    """A t-SNE map of a sample of the ids, on every feature's ranks.

    Ranks keep a descriptor that spans many decades from deciding every distance.
    """
    groups, first_rows = np.unique(data.groups, return_index=True)
    sample = np.sort(np.random.default_rng(seed).permutation(len(groups))[:n_rows])
    cells = indicators(data.X.iloc[first_rows[sample]], data.X).matrix
    ranks = pd.DataFrame(cells).rank(pct=True).fillna(0.5).to_numpy()
    embedding = TSNE(
        perplexity=min(30, (len(sample) - 1) / 3),
        init="pca" if ranks.shape[1] > 1 else "random",
        random_state=seed,
    )
    places = pd.DataFrame(embedding.fit_transform(ranks), index=groups[sample], columns=["x", "y"])
    members = pd.DataFrame({"task": data.tasks, "group": data.groups}).drop_duplicates()
    return {"tsne": members.join(places, on="group", how="inner").drop(columns="group")}
