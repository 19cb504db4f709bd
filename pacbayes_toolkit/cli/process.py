"""The command as a process: its standard output, and Ctrl-C."""

import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from types import FrameType
from typing import TextIO

from .._support.files import discard_drafts

INTERRUPTED = 130

_STANDARD_OUTPUT = 1
_STANDARD_ERROR = 2
_SHOW_THE_CURSOR = b"\x1b[?25h\n"  # A progress bar hides it.


@contextmanager
def results_alone() -> Iterator[TextIO]:
    """The stream for results. Whatever a plugin, its libraries or its workers print goes to standard error."""
    results: TextIO = sys.stdout or io.StringIO()  # It may be closed.
    if isinstance(results, io.TextIOWrapper):
        # A file or a pipe must get every id as it is, whatever the locale can show.
        results.reconfigure(encoding=None if results.isatty() else "utf-8", errors="backslashreplace")
    is_the_real_one = results is sys.__stdout__
    with redirect_stdout(sys.stderr), _moved_aside(results) if is_the_real_one else nullcontext(results) as stream:
        yield stream


@contextmanager
def _moved_aside(stream: TextIO) -> Iterator[TextIO]:
    """It is buffered even under PYTHONUNBUFFERED, where Python would not notice that a write fell short."""
    moved = os.fdopen(os.dup(_STANDARD_OUTPUT), "w", encoding=stream.encoding, errors=stream.errors)
    with suppress(OSError):  # Standard error may be closed.
        os.dup2(_STANDARD_ERROR, _STANDARD_OUTPUT)
    try:
        yield moved
    finally:
        with suppress(OSError):  # What could not be written has been reported.
            stream.flush()
        os.dup2(moved.fileno(), _STANDARD_OUTPUT)
        with suppress(OSError):
            moved.close()


def end_at_once_on_ctrl_c() -> None:
    """An exception would not do: inside the compiler or an import it is lost, or becomes another error or a crash.

    SIGTERM is left to the system, which can end even a library that never returns to Python.
    """
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, _end)
    # joblib's tracker then frees what the workers shared, which is its job and no news.
    os.environ["PYTHONWARNINGS"] = f"{os.environ.get('PYTHONWARNINGS', '')},ignore:resource_tracker"


def _end(_signal: int, _frame: FrameType | None) -> None:
    try:
        discard_drafts()
        if os.isatty(_STANDARD_ERROR):
            os.write(_STANDARD_ERROR, _SHOW_THE_CURSOR)
        os.write(_STANDARD_ERROR, b"Interrupted.\n")
    finally:
        os._exit(INTERRUPTED)
