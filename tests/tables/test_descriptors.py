import sys

import numpy as np
import pytest

from shapelab.core.errors import InputError

rdkit = pytest.importorskip("rdkit")

MOLECULES = "s,heat,y\nCCO,1,5\nc1ccccc1,2,6\nCCO,3,7\n"


def computing(count):
    return f"Computing descriptors for {count} molecules, once"


def test_descriptors_join_the_other_features(load, announced):
    data = load(MOLECULES, smiles="s", id="s", drop=["MolLogP"])
    np.testing.assert_allclose(data.X["MolWt"], [46.069, 78.114, 46.069])
    assert data.X["heat"].tolist() == [1, 2, 3]
    assert not {"s", "MolLogP"} & set(data.X)
    assert data.groups.tolist() == [0, 1, 0]
    assert announced == [computing(2)]
    chosen = load(smiles="s", features=["HeavyAtomCount", "heat"], log=["HeavyAtomCount"]).X
    assert list(chosen) == ["log(HeavyAtomCount)", "heat"]
    np.testing.assert_allclose(chosen["log(HeavyAtomCount)"], np.log([3, 6, 3]))


def test_only_new_molecules_are_computed(load, announced, monkeypatch):
    first = load(MOLECULES, smiles="s")
    assert load(MOLECULES, smiles="s").X.equals(first.X)
    load("s,y\nCCO,1\n", smiles="s")
    load("s,y\nCCO,1\nCC,2\noops,3\nCCC,4\n", smiles="s")
    load(smiles="s")
    monkeypatch.setattr(rdkit, "__version__", "another")
    load(smiles="s")
    assert announced == [computing(2), computing(3), computing(4)]


@pytest.mark.parametrize(
    "damage",
    [
        lambda whole: b"",
        lambda whole: whole[:-40],
        lambda whole: whole[:-400] + whole[-399:] + b"0",
    ],
)
def test_a_damaged_cache_is_mended(load, announced, cache, damage):
    first = load(MOLECULES, smiles="s")
    (path,) = cache.rglob("*.*z")
    path.write_bytes(damage(path.read_bytes()))
    assert load(smiles="s").X.equals(first.X)
    load(smiles="s")
    assert announced == [computing(2)] * 2


def test_an_unwritable_cache_only_costs_time(load, announced, cache):
    cache.write_text("a file where the folder should be")
    assert load(MOLECULES, smiles="s").X.equals(load(smiles="s").X)
    assert announced == [computing(2)] * 2


def test_workers_give_the_same_values(load, monkeypatch, tmp_path):
    alone = load(MOLECULES, smiles="s")
    monkeypatch.setenv("SHAPELAB_CACHE", str(tmp_path / "other"))
    monkeypatch.setattr("shapelab.tables.descriptors._FEWEST_FOR_WORKERS", 1)
    assert load(smiles="s", n_jobs=2).X.equals(alone.X)


def test_unreadable_molecules_are_named_once_and_quietly(load, capfd):
    text = "s,p,q\nCCO,1,1\n,2,2\nC1CC,3,3\nC C,4,\nCCé,5,5\n[H+],6,6\n"
    data = load(text, smiles="s", id="s", targets=["p", "q"])
    assert data.y.tolist() == [1, 6, 1, 6]
    assert "t.csv: left out 1 row whose 's' is empty: rows 3" in data.notes[0]
    (note,) = [note for note in data.notes if "RDKit" in note]
    assert "t.csv: left out 3 rows" in note
    assert note.endswith("'row 4: C1CC', 'row 5: C C', 'row 6: CCé'")
    assert capfd.readouterr().err == ""


def test_a_descriptor_that_fails_is_blank(load):
    text = "s,y\nCCO,0\n[Na+].[Cl-],1\nCC,1\n"
    assert load(text, smiles="s").X["BCUT2D_MWHI"].isna().tolist() == [False, True, False]
    assert len(load(smiles="s", classify=True, drop_incomplete=True).y) == 2


def test_a_file_without_smiles_has_blank_descriptors(load, write):
    write("proteins.csv", "heat,y\n9,1\n")
    files = {"a": {"path": "t.csv", "target": "y"}, "b": {"path": "proteins.csv", "target": "y"}}
    data = load(MOLECULES, tasks=files, smiles="s")
    assert data.X["MolWt"].isna().tolist() == [False, False, False, True]
    assert "proteins.csv has no column 's'" in data.notes[0]


def test_only_the_sample_is_computed(load, announced):
    text = "s,y\n" + "".join(f"{'C' * n},{n}\n" for n in range(1, 20))
    data = load(text, smiles="s", max_rows=3)
    assert announced == [computing(3)]
    assert data.X["HeavyAtomCount"].tolist() == data.y.tolist()


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("s,y\nwater,1\nsalt,2\n", {}, "column 's', row 2 holds 'water'.*can read no SMILES"),
        ("s,x,y\n,1,1\n,2,2\n", {}, "column 's' is empty"),
        ("S,y\nC,1\n", {}, "data.smiles: .*did you mean 'S'"),
        ("s,MolWt,y\nC,16,1\n", {}, "'MolWt' would also be computed"),
        (MOLECULES, {"drop": ["MolLogp"]}, "did you mean 'MolLogP'"),
        (MOLECULES, {"features": ["s"]}, "take it out of 'features'"),
    ],
)
def test_bad_molecules_name_the_fault(load, text, keys, message):
    with pytest.raises(InputError, match=message):
        load(text, smiles="s", **keys)


def test_without_rdkit_the_extra_is_named(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit.Chem", None)
    with pytest.raises(InputError, match=r'pip install "\.\[chem\]"'):
        load(MOLECULES, smiles="s")
