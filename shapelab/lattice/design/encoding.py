"""The lattice transformation of a table, stored as eight bytes a cell instead of as a matrix.

A cell with bucket `b` and fraction `t` stands for the weights `1 - t` on coefficient `b` and `t` on
coefficient `b + 1`. The coefficients of all terms are numbered in one sequence, which ends with a
spare one. A term has one cell a row, and so has the intercept. An interaction has up to four, each
multiplied by its scale.

The bucket takes the place of the fraction's last 14 bits, which moves the fraction by at most
2e-12 of itself. So an encoded table is no larger than the table.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shapelab.core.compiled import Floats, Ints, kernel

Words = NDArray[np.uint64]

_BUCKET, _HALF_BUCKET, _ONE = np.uint64(2**14 - 1), np.uint64(2**13), np.uint64(1)


class Cells(NamedTuple):
    """Arrays of shape (n_cells, n_samples). `scales` covers the last cells; the others have 1."""

    words: Words
    scales: Floats

    def take(self, rows: Ints) -> "Cells":
        return Cells(self.words.take(rows, axis=1), self.scales.take(rows, axis=1))


@kernel
def pack(first: int, nodes: Ints, fractions: Floats, words: Words) -> None:
    """Overwrite `words` with the cells of a block whose coefficients begin at `first`."""
    bits = fractions.view(np.uint64)
    for row in range(len(words)):
        words[row] = (bits[row] + _HALF_BUCKET) & ~_BUCKET | np.uint64(first + nodes[row])


def shift(words: Words, first: int) -> None:
    """Move packed cells on by this many coefficients."""
    words += np.uint64(first)


@kernel
def _unpack(word: Any) -> tuple[Any, float]:
    return word & _BUCKET, float(np.uint64(word & ~_BUCKET).view(np.float64))


@kernel
def write_scores(cells: Cells, start: int, coefficients: Floats, scores: Floats) -> None:
    """Overwrite `scores` with those of the rows from `start` on."""
    words, scales = cells
    n_plain = len(words) - len(scales)
    for at in range(len(scores)):
        scores[at] = 0.0
    # A cell at a time reads one stream. Some processors do not prefetch a stream for every cell.
    for cell in range(len(words)):
        for at in range(len(scores)):
            row = np.uint64(start + at)
            bucket, fraction = _unpack(words[cell, row])
            low = coefficients[bucket]
            value = low + fraction * (coefficients[bucket + _ONE] - low)
            scores[at] += value if cell < n_plain else scales[cell - n_plain, row] * value


@kernel
def add_rows(cells: Cells, rows: Ints, amounts: Floats, total: Floats) -> None:
    """Add each of these transformed rows, times its amount, to `total`."""
    words, scales = cells
    n_plain = len(words) - len(scales)
    for at in range(len(rows)):
        row, amount = np.uint64(rows[at]), amounts[at]
        for cell in range(n_plain):
            bucket, fraction = _unpack(words[cell, row])
            total[bucket] += amount - amount * fraction
            total[bucket + _ONE] += amount * fraction
        for cell in range(len(scales)):
            bucket, fraction = _unpack(words[n_plain + cell, row])
            both = amount * scales[cell, row]
            total[bucket] += both - both * fraction
            total[bucket + _ONE] += both * fraction


@kernel
def add_outer_products(cells: Cells, amounts: Floats, first: int, end: int, gram: Floats) -> None:
    """Add `amounts` times each row's outer product to the lines of `gram` from `first` to `end`.

    This gives *half* of the sum: the whole is that plus its transpose.
    """
    words, scales = cells
    n_cells, n_plain = len(words), len(words) - len(scales)
    at, entries = np.empty(2 * n_cells, np.uint64), np.empty(2 * n_cells)
    for row in range(len(amounts)):
        if amounts[row] == 0.0:
            continue
        # Levels, and values on a knot, have one entry. Leaving out the zeros saves the most here.
        count = 0
        for cell in range(n_cells):
            bucket, fraction = _unpack(words[cell, row])
            both = scales[cell - n_plain, row] if cell >= n_plain else 1.0
            upper = both * fraction
            at[count], entries[count] = bucket, both - upper
            count += both != upper
            at[count], entries[count] = bucket + _ONE, upper
            count += upper != 0.0
        for i in range(count):
            line = at[i]
            if first <= np.int64(line) < end:
                amount = amounts[row] * entries[i]
                gram[line, line] += amount * entries[i] / 2
                for j in range(i):
                    gram[line, at[j]] += amount * entries[j]


@kernel
def add_transpose(half: Floats) -> Floats:
    """Overwrite a square matrix with itself plus its transpose, in tiles that fit the cache."""
    for top in range(0, len(half), 16):
        for left in range(0, top + 1, 16):
            for i in range(top, min(top + 16, len(half))):
                for j in range(left, min(left + 16, i + 1)):
                    half[i, j] = half[j, i] = half[i, j] + half[j, i]
    return half


def line_shares(cells: Cells, size: int, n_shares: int) -> list[tuple[int, int]]:
    """Runs of a Gram matrix's lines that take about equally long. Later lines have more to add."""
    buckets = np.sort(cells.words[:, 0] & _BUCKET)
    cuts = buckets[(len(buckets) * np.sqrt(np.arange(1, n_shares) / n_shares)).astype(int)].tolist()
    return list(zip([0, *cuts], [*cuts, size], strict=True))
