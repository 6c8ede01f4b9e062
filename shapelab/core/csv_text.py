"""CSV in which a user's text stays one cell of text, also in a spreadsheet."""

from typing import Any

import numpy as np
import pandas as pd

# A spreadsheet runs a cell that starts with one of these as a formula, unless an apostrophe comes
# first. Text that already starts with an apostrophe gets one too, so that reading can undo it.
_GUARDED = tuple("=+-@\t\r'")


def guard(cell: Any) -> Any:
    """A cell that no spreadsheet takes for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_GUARDED) else cell


def guarded_csv(table: pd.DataFrame) -> str:
    guarded = {
        guard(name): np.array(list(map(guard, cells)), object)
        if cells.dtype.kind == "O"
        else cells.array
        for name, cells in table.items()
    }
    return csv_text(pd.DataFrame(guarded))


def csv_text(table: pd.DataFrame, separator: str = ",", header: bool = True) -> str:
    """The cells as they are, in rows that end with a line feed."""
    # Older Pythons quote a carriage return only if rows end with one. Unquoted, it starts a row.
    text = table.to_csv(sep=separator, index=False, header=header, lineterminator="\r\n")
    parts = text.split('"')
    parts[::2] = [unquoted.replace("\r\n", "\n") for unquoted in parts[::2]]
    return '"'.join(parts)
