import numpy as np
import pytest

from shapelab.core.errors import InputError

PETS = 'pets,x,y\n"Dogs, Cats",1,1\nnull,2,2\nNone,3,3\n"Cats,",4,4\n'
TWO_FILES = {"p": {"path": "t.csv", "target": "y"}, "q": {"path": "q.csv", "target": "y"}}


def test_logarithms_are_taken_of_the_rows_in_use(load):
    data = load("a,b,y\n1,-1,10\n,-2,100\n0,0,\n", log=["a", "y"])
    np.testing.assert_array_equal(data.X["log(a)"], [0, np.nan])
    assert data.X["b"].tolist() == [-1, -2]
    np.testing.assert_allclose(data.y, np.log([10, 100]))


def test_a_feature_that_two_tasks_share_is_logged_once(load):
    data = load("a,p,q\n100,1,2\n", targets=["p", "q"], log=["a"])
    np.testing.assert_allclose(data.X["log(a)"], np.log([100, 100]))


def test_a_set_becomes_a_column_per_member(load):
    assert list(load(PETS, flags=["pets"]).X.to_dict("list").items()) == [
        ("pets=Cats", [1, 0, 0, 1]),
        ("pets=Dogs", [1, 0, 0, 0]),
        ("pets=None", [0, 0, 1, 0]),
        ("x", [1, 2, 3, 4]),
    ]
    assert list(load(flags=["pets"], features=["pets"], drop=["pets=None"]).X) == [
        "pets=Cats",
        "pets=Dogs",
    ]
    assert list(load(flags=["pets"], features=["pets=Dogs"]).X) == ["pets=Dogs"]
    assert list(load(flags=["pets"], drop=["pets"]).X) == ["x"]


def test_a_member_that_a_file_never_lists_is_zero_there(load, write):
    write("q.csv", "pets,x,y\nFish,1,1\n")
    data = load(PETS, tasks=TWO_FILES, flags=["pets"])
    assert data.X["pets=Fish"].tolist() == [0, 0, 0, 0, 1]


def test_the_largest_tasks(load):
    rows = [f"{task},1,1\n" for task in ["c", "b", "b", "a", "null", "null", "null", ""]]
    data = load("t,x,y\n" + "".join(rows) + "c,1,\n" * 3, task_column="t", largest_tasks=2)
    assert data.tasks.tolist() == ["b", "b", "a"]
    assert "'t' is missing in 4 rows" in data.notes[0]
    assert "kept the 2 largest of 3 tasks, and left out 4 rows" in data.notes[1]


def test_a_sample_keeps_the_overlap_between_tasks(load):
    text = "x,p,q,r\n" + "".join(f"{n},{n},{n},{n if n < 3 else ''}\n" for n in range(100))

    def sample(max_rows, seed):
        data = load(text, targets=["p", "q", "r"], max_rows=max_rows, seed=seed)
        assert data.X["x"].tolist() == data.y.tolist()
        assert f"at most {max_rows} rows per task" in data.notes[-1]
        return [set(data.task(name).y) for name in "pqr"]

    p, q, r = sample(10, 0)
    assert (len(p), p, r) == (10, q, {0, 1, 2})
    assert p == sample(10, 0)[0] != sample(10, 1)[0]
    assert p < sample(20, 0)[0]


def test_a_sample_of_stacked_rows_takes_whole_ids_first(load):
    text = "t,k,x,y\n" + "".join(f"{t},{n // 2},{n},1\n" for t in "ab" for n in range(40))
    data = load(text, task_column="t", id="k", max_rows=5)
    assert data.tasks.tolist() == ["a"] * 5 + ["b"] * 5
    assert sorted(np.unique(data.groups, return_counts=True)[1]) == [2, 4, 4]


def test_rows_of_a_file_without_the_id_are_their_own_groups(load, write):
    write("q.csv", "x,y\n1,1\n2,2\n")
    data = load("k,x,y\n2,1,1\n2,2,2\n", tasks=TWO_FILES, id="k")
    assert data.groups[0] == data.groups[1]
    assert len(set(data.groups)) == 3
    assert "q.csv has no column 'k'" in data.notes[0]
    write("q.csv", "K,x,y\n1,1,1\n")
    with pytest.raises(InputError, match=r"data\.id: .*q\.csv .*did you mean 'K'"):
        load(tasks=TWO_FILES, id="k")


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("a,y\n1,1\n0,1\n", {"log": ["a"]}, "column 'a', row 3 holds '0'.*data.log"),
        ("a,y\n1,-2\n", {"log": ["y"]}, "column 'y', row 2 holds '-2'.*data.log"),
        ("a,y\n1,1\n1,2\n", {"log": ["y"], "classify": True}, "'y' gives the classes"),
        ("a,log(a),y\n1,0,1\n", {"log": ["a"]}, r"already a column 'log\(a\)'"),
        (PETS, {"log": ["xx"]}, "data.log: no column 'xx'"),
        (PETS, {"flags": ["pet"]}, "data.flags: .*did you mean 'pets'"),
        (PETS, {"flags": ["y"]}, "take it out of 'flags'"),
        (PETS, {"flags": ["pets"], "log": ["pets"]}, "take it out of 'log'"),
        ("a,a=b,y\nb,1,1\n", {"flags": ["a"]}, "already has a column 'a=b'"),
        ("a,y\n" + "".join(f"w{n},1\n" for n in range(1001)), {"flags": ["a"]}, "free text"),
        (PETS, {"largest_tasks": 2}, "needs 'task_column'"),
        ("t,x,y\n,1,1\n,2,2\n", {"task_column": "t", "largest_tasks": 1}, "no row has both"),
        (PETS, {"max_rows": 0}, "max_rows: should be greater than 0"),
        (PETS, {"id": "key"}, "data.id: .*no column 'key'"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_key_names_the_fault(load, text, keys, message):
    with pytest.raises(InputError, match=message):
        load(text, **keys)
