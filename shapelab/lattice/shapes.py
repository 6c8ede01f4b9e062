"""Shape words, and the pieces of the real line on which they constrain a term."""

import math
import re
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from shapelab.core.errors import InputError, suggestion

AUTO = "auto"


@dataclass(frozen=True)
class Piece:
    """A constraint on the closed range from `start` to `end`.

    `direction` and `curvature` are signs, or 0 for no constraint.
    """

    direction: int = 0
    curvature: int = 0
    linear: bool = False
    start: float = -math.inf
    end: float = math.inf


_PLAIN = {
    "free": Piece(),
    "linear": Piece(linear=True),
    "increasing": Piece(1),
    "decreasing": Piece(-1),
    "convex": Piece(0, 1),
    "concave": Piece(0, -1),
    "convex increasing": Piece(1, 1),
    "convex decreasing": Piece(-1, 1),
    "concave increasing": Piece(1, -1),
    "concave decreasing": Piece(-1, -1),
}
_TURNING = {
    "peak": ("increasing", "decreasing"),
    "valley": ("decreasing", "increasing"),
    "s-shaped increasing": ("convex increasing", "concave increasing"),
    "s-shaped decreasing": ("concave decreasing", "convex decreasing"),
}
_PAPER_LABELS = {
    "l": "linear",
    "in": "increasing",
    "de": "decreasing",
    "cvx": "convex",
    "ccv": "concave",
}


@dataclass(frozen=True)
class Shape:
    """`pieces` cover the real line from left to right.

    A shape that is still `open` is "auto" or lacks its turning point, and has one free piece.
    """

    name: str
    pieces: tuple[Piece, ...]
    open: bool = False

    @property
    def breaks(self) -> list[float]:
        return [piece.end for piece in self.pieces[:-1]]

    @property
    def direction(self) -> int:
        """The direction that holds on the whole line, or 0."""
        first, *others = (piece.direction for piece in self.pieces)
        return first if all(other == first for other in others) else 0

    def continues(self, side: int) -> bool:
        """Whether the first (0) or last (-1) piece keeps its end slope past the knots.

        A flat tail would break a straight or curved piece, but it suits an S.
        """
        piece = self.pieces[side]
        return (piece.linear or piece.curvature != 0) and not self.name.startswith("s-shaped")

    def turning_at(self, point: float) -> "Shape":
        return parse_shape(f"{self.name} at {float(point)!r}")


@lru_cache(maxsize=4096)
def parse_shape(text: str) -> Shape:
    """Read "concave increasing", "peak at 40" or "decreasing until 25, increasing"."""
    if re.search(r"\buntil\b|,", text.lower()):
        return _ranges(text)
    words, *point = re.split(r"\s+at\s+", text.lower().strip(), maxsplit=1)
    name = _known(words, [*_PLAIN, *_TURNING, AUTO])
    if not point:
        return Shape(name, (_PLAIN.get(name, Piece()),), open=name not in _PLAIN)
    if name not in _TURNING:
        raise InputError(f"shape {text!r}: only a peak, valley or S turns 'at' a point; remove it")
    at = _number(point[0], text)
    return Shape(f"{name} at {_spell(at)}", _joined(list(_TURNING[name]), [at]))


def shape_name(text: str) -> str:
    """The standard spelling of a user's words, in either order, or of the paper's labels."""
    return parse_shape(text).name


def _ranges(text: str) -> Shape:
    parts = [re.split(r"\s+until\s+", part.strip()) for part in text.lower().split(",")]
    if len(parts) < 2 or len(parts[-1]) != 1 or any(len(part) != 2 for part in parts[:-1]):
        raise InputError(
            f"shape {text!r}: give every range but the last an end, and separate the ranges with "
            "commas, as in 'decreasing until 25, free until 60, increasing'"
        )
    names = [_known(part[0], list(_PLAIN)) for part in parts]
    ends = [_number(part[1], text) for part in parts[:-1]]
    if any(low >= high for low, high in pairwise(ends)):
        raise InputError(f"shape {text!r}: list the ranges from low to high")
    bounded = [f"{name} until {_spell(end)}" for name, end in zip(names, ends, strict=False)]
    return Shape(", ".join([*bounded, names[-1]]), _joined(names, ends))


def _joined(names: list[str], ends: list[float]) -> tuple[Piece, ...]:
    ranges = pairwise([-math.inf, *ends, math.inf])
    return tuple(
        replace(_PLAIN[name], start=start, end=end)
        for name, (start, end) in zip(names, ranges, strict=True)
    )


def _known(text: str, names: list[str]) -> str:
    words = [_PAPER_LABELS.get(word, word) for word in text.split()]
    name = " ".join(sorted(words, key=lambda word: word.endswith("creasing")))
    if name == "s-shaped" and "peak" in names:
        raise InputError("'s-shaped' needs a direction; add 'increasing' or 'decreasing'")
    if name not in names:
        raise InputError(f"unknown shape {text!r}; {suggestion(text, names)}")
    return name


def _number(word: str, text: str) -> float:
    try:
        number = float(word)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"shape {text!r}: {word!r} is not a number; write one such as 2.5")
    return number


def _spell(number: float) -> str:
    return repr(number).removesuffix(".0")
