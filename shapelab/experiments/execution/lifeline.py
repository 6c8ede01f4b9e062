"""A pipe from local workers to the main process. It carries their notes, and ends them with it."""

import logging
import os
import signal
from contextlib import suppress
from functools import cache
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from threading import Thread
from typing import Any

_LOG = logging.getLogger("shapelab")


@cache
def tied_workers() -> dict[str, Any]:
    """The settings of a `joblib.parallel_config` whose workers cannot outlive this process."""
    ours, theirs = Pipe()
    Thread(target=_relay, args=[ours], daemon=True).start()
    return {"backend": "loky", "initializer": _tie, "initargs": (theirs,)}


def _relay(pipe: Connection) -> None:
    with suppress(EOFError, OSError):
        while True:
            _LOG.info(pipe.recv_bytes().decode())


def _tie(pipe: Connection) -> None:
    # Ctrl-C reaches every process of the terminal's group, and the main one deals with it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _LOG.setLevel(logging.INFO)
    _LOG.addHandler(_Forward(pipe))
    Thread(target=_exit_with_main_process, args=[pipe], daemon=True).start()


def _exit_with_main_process(pipe: Connection) -> None:
    # Nothing is ever sent this way. The system closes the other end, however that process dies.
    with suppress(EOFError, OSError):
        pipe.recv_bytes()
    os._exit(1)


class _Forward(logging.Handler):
    def __init__(self, pipe: Connection) -> None:
        super().__init__()
        self.pipe = pipe

    def emit(self, record: logging.LogRecord) -> None:
        self.pipe.send_bytes(record.getMessage().encode())
