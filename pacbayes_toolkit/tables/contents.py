"""From a path to bytes, and from bytes to text."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import IO

from bs4.dammit import UnicodeDammit

from .._support.limits import MAX_FILE_BYTES, MAX_UNPACKING, check_limit
from ..errors import InputError, raise_if_the_machine_failed
from .delimited.dialect import no_data
from .formats import parsing

STANDARD_INPUT = "-"
ZIP_SIGNATURE = b"PK\x03\x04"
WORKBOOK_MEMBER = "xl/workbook.xml"
SPARSE_MEMBER = "format.npy"

_PACKINGS: dict[str, tuple[bytes, Callable[[io.BytesIO], io.BufferedIOBase]]] = {
    "gzip": (rb"\x1f\x8b", lambda stream: gzip.GzipFile(fileobj=stream)),
    "bzip2": (rb"BZh[1-9]1AY&SY", bz2.BZ2File),
    "xz": (rb"\xfd7zXZ\x00", lzma.LZMAFile),
}
_TAR_SIGNATURE = b"ustar"
_TAR_SIGNATURE_AT = 257
_ROOM_FOR_ANY_FILE = 200_000_000
_READ_AT_A_TIME = 1 << 24
_MOST_MEMBERS_LISTED = 8
_END_OF_FILE_MARK = "\x1a"  # As DOS wrote it.
_BYTE_ORDER_MARK = "\ufeff"
_USUAL_ENCODINGS = ["utf-8", "windows-1252"]


def name_of(path: str) -> str:
    """What messages call the file."""
    return "standard input" if path == STANDARD_INPUT else path


def unpacked(path: str) -> bytes:
    """The file's bytes, out of any packing. A workbook and a sparse matrix stay the archives that they are."""
    data = _bytes_at(path)
    source = name_of(path)
    for packing, (signature, opened) in _PACKINGS.items():
        if re.match(signature, data):
            with parsing(source, f"{packing} data"), opened(io.BytesIO(data)) as stream:
                return _within(_room_for(len(data)), stream)
    if data.startswith(ZIP_SIGNATURE) and {WORKBOOK_MEMBER, SPARSE_MEMBER}.isdisjoint(members_of(data, source)):
        return _only_member(data, source)
    return data


def _room_for(packed: int) -> int:
    """How far a packed file may grow. Tables shrink far less than a file made to exhaust memory."""
    return min(MAX_FILE_BYTES, max(_ROOM_FOR_ANY_FILE, MAX_UNPACKING * packed))


def members_of(data: bytes, source: str) -> list[str]:
    """The files in a zip archive, without the hidden ones that macOS adds."""
    with parsing(source, "zip data"), zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
    size = sum(member.file_size for member in members)
    check_limit(size, _room_for(len(data)), "unpacked bytes", "unpack the file, or save the data as plain text")
    names = (member.filename for member in members if not member.is_dir())
    return [name for name in names if not PurePosixPath(name).name.startswith(".")]


def _bytes_at(path: str) -> bytes:
    try:
        if path == STANDARD_INPUT:
            return _within(MAX_FILE_BYTES, sys.stdin.buffer)
        file = Path(path)
        check_limit(file.stat().st_size, MAX_FILE_BYTES, "bytes", "use a part of the data")
        if file.is_char_device() or file.is_dir():
            raise InputError(f"{path} is a {'folder' if file.is_dir() else 'device'}; give one file or a pipe")
        if file.is_file():
            return file.read_bytes()
        with file.open("rb") as pipe:  # It has no size to check beforehand.
            return _within(MAX_FILE_BYTES, pipe)
    except OSError as error:
        raise_if_the_machine_failed(error)
        raise InputError(f"cannot read {name_of(path)}: {error.strerror}; check the path") from None


def _within(room: int, stream: IO[bytes] | io.BufferedIOBase) -> bytes:
    parts = io.BytesIO()
    while part := stream.read(_READ_AT_A_TIME):
        parts.write(part)
        check_limit(parts.tell(), room, "unpacked bytes", "give a plain file, or a part of the data")
    return parts.getvalue()


def _only_member(data: bytes, source: str) -> bytes:
    names = members_of(data, source)
    if len(names) != 1:
        listed = ", ".join(f"{name:.40}" for name in names[:_MOST_MEMBERS_LISTED])
        raise InputError(
            f"{source} is an archive of {len(names):,} files ({listed}); unpack it, or save the table as CSV"
        )
    with parsing(source, "zip data"), zipfile.ZipFile(io.BytesIO(data)) as archive:
        return archive.read(names[0])


def decoded(data: bytes, source: str, encoding: str | None) -> tuple[str, str]:
    """The text, with a plain end to each line, and the name of its encoding."""
    if not data:
        raise no_data(source)
    if data.startswith(_TAR_SIGNATURE, _TAR_SIGNATURE_AT) and b"\0" in data[:_TAR_SIGNATURE_AT]:
        raise InputError(f"{source} is a tar archive; unpack it")
    text, encoding = _in_a_usual_encoding(data, source) if encoding is None else _in(encoding, data, source)
    if "\0" in text:
        raise _unknown_encoding(source)
    text = text.removeprefix(_BYTE_ORDER_MARK).removesuffix(_END_OF_FILE_MARK)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.endswith("\n") else text + "\n", encoding


def _in_a_usual_encoding(data: bytes, source: str) -> tuple[str, str]:
    decoding = UnicodeDammit(data, user_encodings=_USUAL_ENCODINGS)
    marked = decoding.detector.sniffed_encoding
    # Any other verdict is a guess by whichever detector happens to be installed.
    accepted = [marked] if marked else _USUAL_ENCODINGS
    if decoding.original_encoding not in accepted or decoding.contains_replacement_characters:
        raise _unknown_encoding(source)
    return decoding.unicode_markup or "", str(decoding.original_encoding)


def _in(encoding: str, data: bytes, source: str) -> tuple[str, str]:
    try:
        return data.decode(encoding), encoding
    except (LookupError, TypeError):
        raise InputError(f"there is no encoding named {encoding!r:.40}; give one such as utf-8 or cp1251") from None
    except UnicodeError as error:
        raise InputError(f"{source} is not in {encoding} ({error!s:.100}); give its own --encoding") from None


def _unknown_encoding(source: str) -> InputError:
    return InputError(
        f"{source} is not text in a known encoding, nor a known format; save it as UTF-8 CSV, or give its --encoding",
        argument="encoding",
    )
