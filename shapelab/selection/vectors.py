"""The two steps of a histogram for which numba emits scalar code, written as vector code.

They can be called from kernels only, on C-ordered float64 arrays. LLVM fits the vectors to the
processor.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from shapelab.selection.binning import BLANK

_BINS_A_STEP = 4


def _typed_add_pair(_: Any, sums: Any, cell: Any, pairs: Any, row: Any) -> Any:
    """Add pair `row` of `pairs` to pair `cell` of `sums`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, source = (
            builder.gep(
                _vectors(context, builder, signature, arguments, at, 2), [arguments[at + 1]]
            )
            for at in (0, 2)
        )
        added = builder.fadd(builder.load(target, align=8), builder.load(source, align=8))
        builder.store(added, target, align=8)

    signature = types.void(sums, types.intp, pairs, types.intp)
    return (signature, generate) if _plain(sums, pairs) else None


def _typed_drain(_: Any, histograms: Any, node: Any, n_bins: Any, lefts: Any, slot: Any) -> Any:
    """Empty `histograms[node]`, of shape (256, 2), into `lefts[slot]`, of shape (2, 256).

    That gets the running sums of the first `n_bins` pairs, and the blanks' pair as it is. Sums of
    pairs are exact in any order, so four bins are summed among themselves first.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def start(at: int, width: int) -> Any:
            skipped = builder.mul(arguments[at + 1], whole(2 * (BLANK + 1) // width))
            return builder.gep(
                _vectors(context, builder, signature, arguments, at, width), [skipped]
            )

        def pick(vector: Any, lanes: list[int]) -> Any:
            """Lanes past the vector's end are 0."""
            order = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
            return builder.shuffle_vector(vector, vector.type(None), order)

        whole, steps_a_row = arguments[1].type, (BLANK + 1) // _BINS_A_STEP
        blank_cell = builder.gep(start(0, 2), [whole(BLANK)])
        blank = builder.load(blank_cell, align=8)
        builder.store(blank.type(None), blank_cell, align=8)

        cells, outputs = start(0, 2 * _BINS_A_STEP), start(3, _BINS_A_STEP)
        zeros = ir.VectorType(ir.DoubleType(), 2 * _BINS_A_STEP)(None)
        carried = cgutils.alloca_once_value(builder, zeros)
        rounded_up = builder.add(arguments[2], whole(_BINS_A_STEP - 1))
        with cgutils.for_range(builder, builder.udiv(rounded_up, whole(_BINS_A_STEP))) as loop:
            place = builder.gep(cells, [loop.index])
            sums = builder.load(place, align=8)
            builder.store(zeros, place, align=8)
            sums = builder.fadd(sums, pick(sums, [8, 9, 0, 1, 8, 9, 4, 5]))
            sums = builder.fadd(sums, pick(sums, [8, 9, 10, 11, 2, 3, 2, 3]))
            before = builder.load(carried)
            builder.store(builder.fadd(before, pick(sums, [6, 7] * 4)), carried)
            sums = builder.fadd(before, sums)
            for part in range(2):
                target = builder.gep(outputs, [builder.add(loop.index, whole(part * steps_a_row))])
                builder.store(pick(sums, list(range(part, 8, 2))), target, align=8)

        for part in range(2):
            target = builder.gep(start(3, 1), [whole(part * (BLANK + 1) + BLANK)])
            builder.store(pick(blank, [part]), target, align=8)

    signature = types.void(histograms, types.intp, types.intp, lefts, types.intp)
    return (signature, generate) if _plain(histograms, lefts) else None


def _vectors(
    context: Any, builder: Any, signature: Any, arguments: Any, at: int, width: int
) -> Any:
    """The data of argument `at`, as a pointer to vectors of this `width`."""
    array = context.make_array(signature.args[at])(context, builder, arguments[at])
    return builder.bitcast(array.data, ir.VectorType(ir.DoubleType(), width).as_pointer())


def _plain(*arrays: Any) -> bool:
    return all(array.layout == "C" and array.dtype == types.float64 for array in arrays)


add_pair: Any = intrinsic(_typed_add_pair)
drain: Any = intrinsic(_typed_drain)
