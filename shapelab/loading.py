"""Open a saved model of any kind."""

from shapelab.core.model_file import FilePath, read_model
from shapelab.lattice.classifier import LatticeClassifier
from shapelab.lattice.regressor import LatticeRegressor
from shapelab.lattice.stored import StoredLattice
from shapelab.selection.selector import BoUTS
from shapelab.selection.stored import StoredSelector


def load_model(path: FilePath) -> LatticeClassifier | LatticeRegressor | BoUTS:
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
        stored = StoredLattice.parse(envelope.model, source)
        return (LatticeRegressor if stored.classes is None else LatticeClassifier)._restore(stored)
    return BoUTS._restore(StoredSelector.parse(envelope.model, source))
