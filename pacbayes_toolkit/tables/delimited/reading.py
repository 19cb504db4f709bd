"""Reading a table from text, as the caller's wishes and the guesses have it."""

import re
from dataclasses import replace

from ...errors import InputError
from ..table import Table
from .dialect import Dialect
from .fields import Values
from .headers import has_header
from .layout import is_wide
from .long import long_table
from .opening import Opening
from .wide import wide_table
from .wishes import Wishes

_LONE_NAN = re.compile('^""$', re.MULTILINE)  # As pandas writes one in a table of one column.


def read_delimited(dialect: Dialect, wishes: Wishes) -> Table:
    """The table in the text. Its notes list each guess."""
    if dialect.width == 1 and (gap := _LONE_NAN.search(dialect.text)):
        raise InputError(f"line {dialect.line_at(gap.start())} of {dialect.source} has no value; mend or remove it")
    opening = Opening(dialect, wishes)
    wide = is_wide(opening)
    header = has_header(opening, wide)
    about_titles = opening.title_notes()
    values = Values(wishes.values, wishes.decimal, dialect.delimiter)
    table = wide_table(opening, header, values) if wide else long_table(opening, header, values)
    return replace(table, notes=(*_about_the_form(opening, header, values), *about_titles, *table.notes))


def _about_the_form(opening: Opening, header: bool, values: Values) -> list[str]:
    notes = []
    if opening.width > 1:
        notes.append(f"split at each {opening.dialect.name}")
    if header:
        notes.append("with a header")
    elif opening.wishes.header is None and opening.top == ["0"]:
        notes.append("no header (give --header if the first 0 is one, as pandas writes it)")
    else:
        notes.append("no header")
    if values.decimal == ",":
        notes.append("decimal commas")
    return notes
