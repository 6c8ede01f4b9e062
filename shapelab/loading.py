"""Open a saved model of any kind."""

from shapelab.core.model_file import FilePath, read_model
from shapelab.explain.estimator import SelectThenShape, restore_lattice
from shapelab.explain.stored import StoredSelectThenShape
from shapelab.lattice.classifier import LatticeClassifier
from shapelab.lattice.regressor import LatticeRegressor
from shapelab.lattice.stored import StoredLattice
from shapelab.selection.selector import BoUTS
from shapelab.selection.stored import StoredSelector


def load_model(path: FilePath) -> LatticeClassifier | LatticeRegressor | BoUTS | SelectThenShape:
    """Read a model written by `save` or by `shapelab train`.

    The file holds numbers and names alone, so loading it runs no code from it.

    Raises
    ------
    ValueError
        If the file is damaged, is not a model, or comes from a newer format.
    """
    envelope = read_model(path)
    source = f"{path} is damaged"
    if envelope.kind == "lattice":
        return restore_lattice(StoredLattice.parse(envelope.model, source))
    if envelope.kind == "select_then_shape":
        return SelectThenShape._restore(StoredSelectThenShape.parse(envelope.model, source))
    return BoUTS._restore(StoredSelector.parse(envelope.model, source))
