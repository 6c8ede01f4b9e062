from threading import Barrier, Event, current_thread

import pytest

from shapelab.core.threads import in_threads


@pytest.mark.parametrize("n_threads", [1, 2, 5])
@pytest.mark.parametrize("n_items", [0, 1, 3, 500])
def test_results_keep_the_order_of_the_items(n_threads, n_items):
    assert in_threads(str, range(n_items), n_threads) == [str(at) for at in range(n_items)]


def test_the_threads_work_side_by_side():
    together = Barrier(3, timeout=30)
    assert sorted(in_threads(lambda _: together.wait(), range(3), 3)) == [0, 1, 2]


def test_the_earliest_item_names_the_error_though_a_later_one_failed_first():
    second_failed, begun = Event(), []

    def fail(at):
        begun.append(at)
        if at == 0:
            second_failed.wait(30)
        second_failed.set()
        raise IndexError(f"item {at}")

    with pytest.raises(IndexError, match="item 0"):
        in_threads(fail, range(100), 2)
    assert sorted(begun) == [0, 1]


def test_an_interrupt_reaches_the_caller():
    together, caller = Barrier(2, timeout=30), current_thread()

    def interrupt(_):
        together.wait()
        if current_thread() is caller:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        in_threads(interrupt, range(2), 2)
