"""`pacbayes list`."""

from typing import Any

import click

from . import options
from .output import print_json, print_table, say


@click.command("list")
@click.argument("kind", required=False, type=click.Choice(["bounds", "models", "scenarios"]))
@options.plugin
@options.as_json
def list_registered(kind: str | None, as_json: bool) -> None:
    """List the registered bounds, models and scenarios."""
    from ..bound import quantity_of
    from ..registry import default_registry

    registry = default_registry()
    details: dict[str, Any] = {
        "bounds": lambda each: {
            "accepts": each.accepts.__name__,
            "certifies": quantity_of(each),
            "source": each.source,
        },
        "models": lambda each: {"options": list(each.options)},
        "scenarios": lambda each: {"yields": each.yields.__name__},
    }
    listing = {
        group: [
            {"name": name, **detail(item), "summary": _summary(item)}
            for name, item in getattr(registry, group)().items()
        ]
        for group, detail in details.items()
        if kind in (None, group)
    }
    if as_json:
        print_json(listing | {"problems": registry.problems})
        return
    for position, (group, entries) in enumerate(listing.items()):
        shown = [key for key in ("accepts", "yields", "summary") if entries and key in entries[0]]
        if position:
            say()
        print_table([group, *shown], ([entry[key] for key in ("name", *shown)] for entry in entries))


def _summary(item: Any) -> str:
    return (type(item).__doc__ or "").strip().partition("\n")[0]
