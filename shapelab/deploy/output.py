"""Write a table block by block, so that the file appears whole or not at all."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa

from shapelab.core.csv_text import csv_text, guard
from shapelab.core.errors import InputError
from shapelab.core.text import COMPRESSED

_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_PLAIN_NUMBER = r"[+-][0-9.,]+([eE][+-]?[0-9]+)?"


def write_blocks(blocks: Iterator[pd.DataFrame], path: Path) -> int:
    """Returns the number of rows."""
    packing = path.suffix.lower() if path.suffix.lower() in COMPRESSED.keys() - {".zip"} else ""
    ending = (path.with_suffix("") if packing else path).suffix.lower()
    if ending not in _SEPARATORS and (packing or ending != ".parquet"):
        raise InputError(f"--out {path}: end the name in .csv, .tsv, .csv.gz or .parquet")
    with ExitStack() as stack:
        try:
            if path.is_dir():
                raise InputError(f"--out {path} is a folder; name a file")
            path.parent.mkdir(parents=True, exist_ok=True)
            scratch = stack.enter_context(TemporaryDirectory(dir=path.parent, prefix=".writing-"))
        except OSError as error:
            raise InputError(
                f"cannot write {path}: {error.strerror}; choose another --out"
            ) from None
        staged = Path(scratch, path.name)
        if ending == ".parquet":
            n_rows = _write_parquet(blocks, staged)
        else:
            n_rows = _write_text(blocks, staged, _SEPARATORS[ending])
        staged.replace(path)
    return n_rows


def _write_text(blocks: Iterator[pd.DataFrame], path: Path, separator: str) -> int:
    n_rows, opener = 0, COMPRESSED.get(path.suffix.lower(), open)
    with opener(path, "wt", encoding="utf-8", newline="") as file:
        for block in blocks:
            for name, cells in block.select_dtypes("string").items():
                signed = cells.str.fullmatch(_PLAIN_NUMBER).fillna(True)
                block[name] = cells.where(signed, cells.map(guard))
            file.write(csv_text(block.rename(columns=guard), separator, header=not n_rows))
            n_rows += len(block)
    return n_rows


def _write_parquet(blocks: Iterator[pd.DataFrame], path: Path) -> int:
    from pyarrow.parquet import ParquetWriter

    first = pa.Table.from_pandas(next(blocks), preserve_index=False)
    n_rows = len(first)
    with ParquetWriter(path, first.schema) as writer:
        writer.write_table(first)
        for block in blocks:
            writer.write_table(pa.Table.from_pandas(block, first.schema, preserve_index=False))
            n_rows += len(block)
    return n_rows
