"""The errors that the toolkit raises on purpose."""

import errno
import re
from collections.abc import Iterable
from difflib import get_close_matches

_FAILURES_OF_THE_SYSTEM = {errno.ENOSPC, errno.EDQUOT, errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.EIO}
# How the loader, threads, PyTorch and C++ say that memory has run out, with no type of their own for it.
_NO_MEMORY = re.compile(
    "failed to map segment|can't start new thread|can't allocate memory|CUDA (error: )?out of memory|bad_alloc"
)


class InputError(ValueError):
    """Input that cannot be used. The message names the cause, and after its last semicolon the remedy.

    Where a file is ambiguous, `argument` names the argument of `read_table` that settles it. Test that, not the text.
    """

    def __init__(self, *args: object, argument: str | None = None) -> None:
        super().__init__(*args)
        self.argument = argument

    def with_remedy(self, remedy: str) -> "InputError":
        """The same cause with another remedy, for a caller whose user cannot follow the usual one."""
        cause, *_ = str(self).rsplit("; ", maxsplit=1)  # At the last, since a path or an id may hold one too.
        return InputError(f"{cause}; {remedy}", argument=self.argument)


class PluginError(InputError):
    """A plugin that cannot be registered."""


class WorkerError(RuntimeError):
    """A worker died or has another version of the toolkit, or the scheduler was lost."""


def unknown_name(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest ones."""
    names = sorted(known)
    near = get_close_matches(name.lower(), names, n=3, cutoff=0.5)
    remedy = f"did you mean {' or '.join(near)}?" if near else f"choose from: {', '.join(names[:40]) or '(none)'}"
    return InputError(f"there is no {what} named {name!r}; {remedy}")


def raise_if_the_machine_failed(error: BaseException) -> None:
    """A lack of memory or of disk is no fault of the bound, the plugin or the file that happened to meet it."""
    for each in error, error.__cause__:
        if isinstance(each, MemoryError) or (isinstance(each, OSError) and each.errno in _FAILURES_OF_THE_SYSTEM):
            raise each
        if isinstance(each, ImportError | OSError | RuntimeError) and _NO_MEMORY.search(str(each)):
            raise MemoryError(str(each)) from error


def describe_exception(error: BaseException) -> str:
    """Somebody else's exception, on one line, to blame them with. A fault of the machine is raised instead.

    >>> authoring.describe_exception(KeyError("beta"))
    "KeyError: 'beta'"
    """
    raise_if_the_machine_failed(error)
    words = " ".join([str(error), *getattr(error, "__notes__", ())]).split()
    return f"{type(error).__name__}: {' '.join(words)}"
