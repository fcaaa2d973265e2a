"""Python values to and from what the component takes. Nothing is rounded or dropped on the way."""

import json
import math
import re
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

from ._error import LakepressError
from .types import _ID_FIELDS

Text: TypeAlias = str | bytes

# Far deeper than any document, so that only a cycle gets here.
MAX_DEPTH = 32
# A snapshot crosses in pieces of this size, so that the component never holds all of its text.
PIECE_CHARACTERS = 1 << 18
# The core writes an id from 2^53 up as a string, for JavaScript's sake.
QUOTED_ID = re.compile(r'"\d{16,20}"')


def encode(document: object) -> str:
    """JSON text for a document. Text is taken to be that already."""
    if isinstance(document, Text):
        return _text(document)
    try:
        return json.dumps(document, allow_nan=False)
    except (TypeError, ValueError, RecursionError):
        return json.dumps(_plain(document, "", 0))


def encode_in_pieces(snapshot: object) -> Iterator[str]:
    """At least one piece, which together are the JSON text."""
    text = encode(snapshot)
    for start in range(0, max(len(text), 1), PIECE_CHARACTERS):
        yield text[start : start + PIECE_CHARACTERS]


def decode(text: str) -> Any:
    return json.loads(text, object_hook=_with_whole_ids if QUOTED_ID.search(text) else None)


def whole(value: object, path: str, bits: int) -> int:
    """An id or a time that is an argument of its own."""
    if isinstance(value, Integral) and not isinstance(value, bool) and 0 <= int(value) < 2**bits:
        return int(value)
    expected = f"expected a whole number from 0 to 2^{bits} - 1"
    raise LakepressError("invalid_value", path, f"{expected}, found {reprlib.repr(value)}")


def _text(text: Text) -> str:
    try:
        data = text.encode() if isinstance(text, str) else text
        return data.decode(json.detect_encoding(data))
    except UnicodeError as error:
        raise LakepressError("syntax", "", str(error)) from None


def _plain(value: object, path: str, depth: int) -> object:
    """Converts what `json` does not know, such as NumPy's numbers, or names the field at fault."""
    if depth > MAX_DEPTH:
        raise LakepressError("too_large", path, f"nested over {MAX_DEPTH} deep, or in a cycle")
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        if not math.isfinite(value):
            raise LakepressError("invalid_value", path, f"expected a finite number, found {value}")
        return float(value)
    if isinstance(value, Mapping):
        prefix = f"{path}." if path else ""
        return {str(key): _plain(it, f"{prefix}{key}", depth + 1) for key, it in value.items()}
    if isinstance(value, Sequence) and not isinstance(value, bytes):
        return [_plain(item, f"{path}[{at}]", depth + 1) for at, item in enumerate(value)]
    raise LakepressError("shape", path, f"expected plain data, found {reprlib.repr(value)}")


def _with_whole_ids(record: dict[str, Any]) -> dict[str, Any]:
    for key in _ID_FIELDS.intersection(record):
        value = record[key]
        if isinstance(value, list):
            record[key] = [int(item) if isinstance(item, str) else item for item in value]
        elif isinstance(value, str):
            record[key] = int(value)
    return record
