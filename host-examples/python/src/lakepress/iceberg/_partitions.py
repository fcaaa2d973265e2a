"""An Iceberg partition's name, and the filter that selects its files.

The filter is built from Iceberg's own expressions, so no name or value is ever part of SQL.
"""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from ._spark import Java, each

EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Field:
    """One of a partition spec."""

    name: str
    transform: str
    type: str
    """That of its values."""
    column: str | None
    """`None` if it was dropped."""


def fields(table: Java, spec_id: int) -> list[Field]:
    spec, schema = table.specs().get(spec_id), table.schema()
    return [
        Field(
            field.name(),
            field.transform().toString(),
            typed.type().toString(),
            schema.findColumnName(field.sourceId()),
        )
        for field, typed in zip(
            each(spec.fields()), each(spec.partitionType().fields()), strict=True
        )
    ]


def name(spec: Sequence[Field], values: Sequence[Any]) -> str:
    """It differs for different values, so text that could be taken for more is quoted."""
    pairs = zip(spec, values, strict=True)
    return "/".join(
        f"{it.name}={_text(it, value)}" for it, value in pairs if it.transform != "void"
    )


def selection(iceberg: Java, table: Java, key_spec: int, values: Sequence[Any]) -> Java:
    expressions, spec = iceberg.expressions.Expressions, table.specs().get(key_spec)
    whole = expressions.alwaysTrue()
    in_java = each(spec.fields())
    for field, java, value in zip(fields(table, key_spec), in_java, values, strict=True):
        if field.column is None or field.transform == "void":
            continue
        identity = field.transform == "identity"
        column = expressions.ref(field.column)
        term = column if identity else expressions.transform(field.column, java.transform())
        if value is None:
            part = expressions.isNull(column)
        elif isinstance(value, float) and math.isnan(value):
            part = expressions.isNaN(column)
        else:
            part = expressions.equal(term, _literal(iceberg, field, value))
        whole = getattr(expressions, "and")(whole, part)
    return whole


def _literal(iceberg: Java, field: Field, value: Any) -> Java:
    expressions = iceberg.expressions.Expressions
    if field.type.startswith("timestamp"):
        return (expressions.nanos if field.type.endswith("_ns") else expressions.micros)(value)
    if field.type == "uuid":
        return expressions.lit(_text(field, value))
    if field.type.startswith("decimal"):
        return expressions.lit(_decimal(field, value))
    return expressions.lit(bytearray(value) if isinstance(value, bytes) else value)


def _decimal(field: Field, value: bytes) -> Decimal:
    scale = re.findall(r"\d+", field.type)[1]
    return Decimal(f"{int.from_bytes(value, signed=True)}e-{scale}")


def _text(field: Field, value: Any) -> str:
    if value is None:
        return "null"
    if field.type == "uuid":
        return str(UUID(bytes=value)) if isinstance(value, bytes) else str(value)
    if isinstance(value, bytes):
        return str(_decimal(field, value)) if field.type.startswith("decimal") else value.hex()
    if isinstance(value, str):
        plain = re.fullmatch(r"[\w.-]+", value) and value != "null"
        return value if plain else json.dumps(value, ensure_ascii=False)
    try:
        return _time(field, value) or str(value)
    except OverflowError:
        return str(value)


def _time(field: Field, value: int) -> str | None:
    if field.transform == "year":
        return f"{1970 + value}"
    if field.transform == "month":
        return f"{1970 + value // 12}-{value % 12 + 1:02}"
    if field.transform == "hour":
        return f"{EPOCH + timedelta(hours=value):%Y-%m-%d-%H}"
    if field.type == "date":
        return str(date(1970, 1, 1) + timedelta(value))
    if field.type in ("timestamp", "timestamptz"):
        return (EPOCH + timedelta(microseconds=value)).isoformat()
    return None
