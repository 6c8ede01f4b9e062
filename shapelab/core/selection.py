"""What every feature selector returns."""

from typing import NamedTuple


class Selection(NamedTuple):
    """Column positions. `specific` has a list per task, without the universal ones."""

    universal: list[int]
    specific: list[list[int]]
