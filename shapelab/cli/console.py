"""What every command shows beside its results: notes, warnings and errors, on standard error."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import typer
from rich.console import Console
from rich.text import Text

from shapelab.core.errors import InputError, JobError

_STYLES = {"Note": "cyan", "Warning": "yellow", "Error": "bold red"}


def say(kind: str, message: str) -> None:
    line = Text.assemble((f"{kind}: ", _STYLES[kind]), message)
    Console(stderr=True).print(line, soft_wrap=True)


def say_warnings(warnings: list[tuple[str, str]]) -> None:
    """Print jobs' warnings, once for all that differ in their figures alone."""
    alike = defaultdict(list)
    for job, message in warnings:
        alike[re.sub(r"\d[\d.e+-]*", "", message)].append(f"{job}: {message}")
    for first, *others in alike.values():
        say("Warning", first + (f" (and {len(others)} more in warnings.csv)" if others else ""))


class _Notes(logging.Handler):
    """Prints what the library logs, each message once."""

    def __init__(self) -> None:
        super().__init__()
        self.said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self.said:
            self.said.add(message)
            say("Note", message)


@contextmanager
def plain_errors(*, data_keys_by_option: bool = False) -> Iterator[None]:
    """Turn an error into a message and an exit status: 2 for bad input, 1 for failed work.

    A command that reads a table with no config takes the keys of `data` by an option.
    """
    log = logging.getLogger("shapelab")
    log.setLevel(logging.INFO)
    log.addHandler(notes := _Notes())
    try:
        yield
    except (InputError, JobError, OSError) as error:
        say("Error", str(error))
        if data_keys_by_option and re.search(r"; .*\bdata\.[a-z]", str(error)):
            say("Note", "give a key to this command as --set data.KEY=VALUE")
        raise typer.Exit(2 if isinstance(error, InputError) else 1) from None
    finally:
        log.removeHandler(notes)
