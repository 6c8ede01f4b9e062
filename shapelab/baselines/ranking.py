"""From a selector's masks to its ordered lists of features."""

import numpy as np

from shapelab.core.compiled import Floats, Mask
from shapelab.core.selection import Selection


def ranked_selection(universal: Mask, by_task: Mask, strength: Floats) -> Selection:
    """List the features strongest first. `by_task` has a row per task, universals or not."""
    order = np.argsort(-strength, kind="stable")
    specific = [order[own[order]].tolist() for own in by_task & ~universal]
    return Selection(order[universal[order]].tolist(), specific)
