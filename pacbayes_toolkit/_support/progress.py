"""Progress bars, on standard error and only on a terminal."""

from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def tracked(items: Iterable[Item], total: int, description: str, show: bool) -> Iterable[Item]:
    """`items`, with a bar if `show`.

    >>> sum(authoring.tracked(range(5), total=5, description="Adding", show=True))
    10
    """
    if not show:
        return items
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    return track(items, description, total, console=console, transient=True, disable=not console.is_terminal)
