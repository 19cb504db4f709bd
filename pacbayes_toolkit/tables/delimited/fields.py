"""From the text of fields to ids and values, a block of rows at a time."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ..._support.checks import Array
from ..._support.limits import MAX_IDS, check_limit
from ...errors import InputError
from ..table import text_order

Where = Callable[[int], str]
"""From a position in a block to its place in the file."""

MISSING = frozenset(("", "na", "n/a", "nan", "#n/a", "null", "none", "?"))
UNCOMPUTED = "#FORMULA!"
"""What stands for a workbook's formula that has no stored value."""
SHEET_ERRORS = frozenset((UNCOMPUTED, "#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"))
_FAILED_LOOKUP = "#N/A"  # It may stand for a missing number, but as an id it would merge different things.
_PLAIN = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_GROUPED = {mark: re.compile(rf"[+-]?[1-9][0-9]{{0,2}}([{mark}\s'][0-9]{{3}})+([.,][0-9]*)?") for mark in ".,"}
_EITHER = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_OTHER_MARK = {".": ",", ",": "."}


def _number(text: str, decimal: str) -> float:
    text = text.replace("−", "-")
    if _GROUPED[grouping := _OTHER_MARK[decimal]].fullmatch(text):
        text = re.sub(rf"[{grouping}\s']", "", text)
    elif grouping in text:
        return math.nan
    text = text.replace(decimal, ".")
    return float(text) if _PLAIN.fullmatch(text) else math.nan


def is_number(text: str) -> bool:
    """Whether `text` is a number with either decimal mark."""
    return bool(_PLAIN.fullmatch(text)) or any(not math.isnan(_number(text, mark)) for mark in ".,")


def is_fraction(text: str) -> bool:
    """Whether `text` is a number that is not whole, with either decimal mark."""
    return any(0 < _number(text, mark) % 1 < 1 for mark in ".,")


def mostly_numbers(fields: Sequence[str]) -> bool:
    """Whether the fields are numbers, but for missing ones and a few mistakes."""
    filled = [field for field in fields if field.lower() not in MISSING and field not in SHEET_ERRORS]
    return bool(filled) and sum(map(is_number, filled)) > 0.7 * len(filled)


def are_times(fields: Sequence[str]) -> bool:
    """Whether the fields are dates or Unix times."""
    return all(re.fullmatch(r"\d{9,13}|\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}([T ].*)?", field) for field in fields if field)


def cleaned(field: str) -> str:
    """Without surrounding spaces, and with one encoding for each accented letter."""
    return unicodedata.normalize("NFC", field.strip())


def distinct_fields(fields: Array) -> tuple[Array, Array]:
    """The position of each field among the distinct ones, and those once `cleaned`."""
    codes, distinct = pd.factorize(fields)
    return codes, np.array([cleaned(field) for field in distinct], dtype=object)


def refuse_sheet_errors(codes: Array, distinct: Array, where: Where, errors: frozenset[str] = SHEET_ERRORS) -> None:
    """A cell that a spreadsheet could not compute is neither an id nor a value, and must not pass for a missing one."""
    if errors.isdisjoint(distinct):
        return
    row = int(np.isin(distinct, list(errors))[codes].argmax())
    if distinct[codes[row]] == UNCOMPUTED:
        raise InputError(
            f"{where(row)} has a formula with no stored value; open the workbook in a spreadsheet program, "
            "let it calculate, and save it again"
        )
    raise InputError(f"{where(row)} has the spreadsheet error {distinct[codes[row]]}; mend the cell")


class Ids:
    """Collects one column of ids."""

    def __init__(self) -> None:
        self._position: dict[str, int] = {}
        self._blocks: list[Array] = []

    def add(self, fields: Array, where: Where) -> None:
        """Take the next block."""
        codes, distinct = distinct_fields(fields)
        refuse_sheet_errors(codes, distinct, where, SHEET_ERRORS | {_FAILED_LOOKUP})
        joined = "".join(distinct)
        for row, id_ in enumerate(distinct if "\n" in joined or not distinct.all() else ()):
            if not id_ or "\n" in id_:
                fault = "an id that runs over a line break, perhaps from a stray quote" if id_ else "an empty id"
                raise InputError(f"{where(int((codes == row).argmax()))} has {fault}; mend it, or give --layout wide")
        known = self._position
        self._blocks.append(np.array([known.setdefault(id_, len(known)) for id_ in distinct], dtype=np.int32)[codes])
        check_limit(len(known), MAX_IDS, "ids on one axis", "use a part of the data")

    def finish(self) -> tuple[Array, Array]:
        """The sorted ids, and each row's position among them."""
        ids = np.array(list(self._position), dtype=object)
        order = text_order(ids)
        blocks = self._blocks
        self._blocks = []
        self._position = {}
        return ids[order], np.argsort(order).astype(np.int32)[np.concatenate(blocks)]


class Values:
    """Parses values. The first block decides an open `kind`, and the first mark an open `decimal`."""

    def __init__(self, kind: str, decimal: str | None, delimiter: str) -> None:
        self.kind = kind
        self.decimal = decimal
        self._delimiter = delimiter

    def parse(self, fields: Array, where: Where, may_be_missing: bool = False) -> tuple[Array, Array]:
        """The values, and which fields hold one."""
        codes, distinct = distinct_fields(fields)
        refuse_sheet_errors(codes, distinct, where)
        if self.kind == "auto":
            counts = np.bincount(codes) * [each.lower() not in MISSING for each in distinct]
            numeric = counts @ [is_number(each) for each in distinct]
            self.kind = "numbers" if 2 * numeric >= counts.sum() else "labels"
        if self.kind == "labels":
            values = distinct
            good = distinct != ""
            absent = distinct == ""
        else:
            self.decimal = self.decimal or self._decimal_mark(distinct, lambda row: where(int((codes == row).argmax())))
            values = self._numbers(distinct)
            good = np.isfinite(values)
            absent = np.zeros(len(values), dtype=bool)
            absent[~good] = [each.lower() in MISSING for each in distinct[~good]]
        if (wrong := ~(good | (absent & may_be_missing))).any():
            row = int(wrong[codes].argmax())
            text = distinct[codes[row]]
            fault = f"has {text!r:.40}, which is not a finite number" if text else "has no value"
            flag = (
                "give --row-labels or --header if it is a label"
                if may_be_missing
                else "choose another column with --value"
            )
            raise InputError(f"{where(row)} {fault}; mend or remove it, or {flag}")
        return values[codes], good[codes]

    def _numbers(self, distinct: Array) -> Array:
        if self.decimal != "," and re.fullmatch(r"[-+0-9.eE]*", "".join(distinct)):
            try:
                return distinct.astype(float)
            except ValueError:
                pass  # The slow way finds the field at fault.
        return np.array([_number(each, self.decimal or ".") for each in distinct], dtype=float)

    def _decimal_mark(self, distinct: Array, where: Where) -> str | None:
        usual = "," if self._delimiter == ";" else "."
        doubtful = None
        for row, text in enumerate(distinct):
            if "." in text or "," in text:
                if _EITHER.fullmatch(text):
                    doubtful = row if doubtful is None or usual not in text else doubtful
                elif marks := [mark for mark in ".," if not math.isnan(_number(text, mark))]:
                    return marks[0]
        if doubtful is not None and usual not in distinct[doubtful]:
            raise InputError(
                f"{where(doubtful)} has {distinct[doubtful]}, whose mark could set off decimals or thousands; "
                "give --decimal . or --decimal ,"
            )
        return None if doubtful is None else usual
