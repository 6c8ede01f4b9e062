"""RDKit's 2-D descriptors of molecules given as SMILES."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from shapelab.core.compiled import Floats
from shapelab.core.errors import InputError
from shapelab.tables.descriptor_cache import DescriptorCache

# The most work that an interrupted run loses.
_STORED_TOGETHER = 1000
# Below this, starting workers takes longer than the work.
_FEWEST_FOR_WORKERS = 200


def descriptor_names() -> list[str]:
    try:
        from rdkit.Chem import Descriptors
    except ImportError as error:
        raise InputError(
            f"data.smiles needs RDKit, which did not load ({error}); run "
            '`pip install ".[chem]"` in your clone of shapelab'
        ) from None
    return [name for name, _ in Descriptors.descList]


def describe(smiles: Iterable[str], n_jobs: int, announce: Callable[[str], None]) -> pd.DataFrame:
    """A row of descriptors for each distinct SMILES that RDKit can read, indexed by SMILES."""
    names = descriptor_names()
    from rdkit import __version__ as rdkit_version

    cache = DescriptorCache(rdkit_version, names)
    wanted = dict.fromkeys(smiles)
    known = cache.read(wanted)
    if new := [each for each in wanted if each not in known]:
        announce(f"Computing descriptors for {len(new)} molecules, once")
        workers = Parallel(n_jobs if len(new) >= _FEWEST_FOR_WORKERS else 1, return_as="generator")
        computed = zip(new, workers(delayed(_describe_one)(each) for each in new), strict=True)
        while batch := dict(islice(computed, _STORED_TOGETHER)):
            cache.write(batch)
            known |= batch
    values = np.array([known[each] for each in wanted]).reshape(len(wanted), len(names))
    return pd.DataFrame(values, index=list(wanted), columns=names).dropna(how="all")


def _describe_one(smiles: str) -> Floats:
    """NaN for each descriptor that fails, and for all of them if the SMILES does."""
    from rdkit import Chem, rdBase
    from rdkit.Chem import Descriptors

    values = np.full(len(Descriptors.descList), np.nan)
    # By default RDKit takes what follows a space for a name, and passes over some characters that
    # are not ASCII. Either would describe another molecule than the one that was meant.
    strict = Chem.SmilesParserParams()
    strict.parseName = False
    with rdBase.BlockLogs(), np.errstate(all="ignore"):
        molecule = Chem.MolFromSmiles(smiles, strict) if smiles.isascii() else None
        if molecule is not None and molecule.GetNumAtoms():
            # RDKit's own loop, CalcMolDescriptors, would also swallow Ctrl-C.
            for at, (_, descriptor) in enumerate(Descriptors.descList):
                with suppress(Exception):
                    values[at] = descriptor(molecule)
    return np.where(np.isfinite(values), values, np.nan)
