"""Writes `lakepress.types` from the core's JSON schemas."""

import json
import re
from typing import Any

Schema = dict[str, Any]

SCALARS = {"integer": "int", "number": "float", "string": "str", "boolean": "bool", "null": "None"}
HEADER = '''"""The documents as typed dictionaries, generated from the core's JSON schemas.

Where a document may be given in short, `FullName` is the form in which it comes back.
"""

from collections.abc import Sequence
from typing import Literal, NotRequired, TypeAlias, TypedDict'''
EXPLANATIONS = '''class Explanations(TypedDict):
    """Every partition's explanation, in order of id."""
    partitions: list[Explanation]'''


def render(schemas: dict[str, dict[str, Schema]]) -> str:
    read, written = schemas["read"], schemas["written"]
    # The set of error codes is open, so `LakepressError.code` is a plain string.
    written = {name: schema for name, schema in written.items() if name != "ErrorCode"}
    module = Module()
    Side(module, read, {}, "Sequence").declare_all()
    full = {name: f"Full{name}" for name in written if name in read and has_parts(written[name])}
    Side(module, written, full, "list").declare_all()
    module.declarations["Explanations"] = EXPLANATIONS
    public = f"__all__ = {sorted(module.declarations)}"
    id_fields = f"_ID_FIELDS = frozenset({sorted(module.id_fields)})\n"
    return "\n\n\n".join([HEADER, public, *module.declarations.values(), id_fields])


def has_parts(schema: Schema) -> bool:
    return "properties" in schema


def is_id(schema: Schema) -> bool:
    return schema.get("type") == ["integer", "string"]


class Module:
    def __init__(self) -> None:
        # Each comes after those that it names.
        self.declarations: dict[str, str] = {}
        self.ids: set[str] = set()
        self.id_fields: set[str] = set()


class Side:
    """The documents that the core reads, or those that it writes."""

    def __init__(
        self, module: Module, schemas: dict[str, Schema], names: dict[str, str], sequence: str
    ) -> None:
        self.module, self.schemas, self.names, self.sequence = module, schemas, names, sequence

    def declare_all(self) -> None:
        for key in self.schemas:
            self.declare(key)

    def declare(self, key: str) -> str:
        name, schema = self.names.get(key, key), self.schemas[key]
        if name in self.module.declarations:
            return name
        if has_parts(schema):
            return self.record(schema, name)
        if is_id(schema):
            self.module.ids.add(name)
        alias = self.annotation(schema, f"{name}Fields" if key != "Event" else name)
        self.module.declarations[name] = f"{name}: TypeAlias = {alias}"
        return name

    def annotation(self, schema: Schema, name: str) -> str:
        """`name` is for a record that has none of its own."""
        if "$ref" in schema:
            return self.declare(schema["$ref"].rpartition("/")[2])
        if "const" in schema or "enum" in schema:
            return f"Literal{schema.get('enum') or [schema['const']]}"
        if options := schema.get("oneOf") or schema.get("anyOf") or schema.get("allOf"):
            return " | ".join(self.annotation(it, tagged_name(it, name)) for it in options)
        if is_id(schema):
            return "int"
        kind = schema["type"]
        if isinstance(kind, list):
            return " | ".join(self.annotation({**schema, "type": one}, name) for one in kind)
        if kind == "array":
            return f"{self.sequence}[{self.annotation(schema['items'], name)}]"
        return self.record(schema, name) if kind == "object" else SCALARS[kind]

    def record(self, schema: Schema, name: str) -> str:
        lines = [f"class {name}(TypedDict):", *docstring(schema)]
        for key, field in schema["properties"].items():
            annotation = self.annotation(field, f"{name}Fields")
            inner = re.sub(r"^list\[|]$| \| None$", "", annotation)
            if inner in self.module.ids:
                self.module.id_fields.add(key)
            if key not in schema.get("required", []):
                annotation = f"NotRequired[{annotation}]"
            lines += [f"{key}: {annotation}", *docstring(field)]
        self.module.declarations[name] = "\n    ".join(lines)
        return name


def tagged_name(option: Schema, name: str) -> str:
    """`{"node_dropped": ...}` is a `NodeDroppedEvent`."""
    if name != "Event":
        return name
    (tag,) = option["properties"]
    return f"{tag.title().replace('_', '')}{name}"


def docstring(schema: Schema) -> list[str]:
    text = " ".join(schema.get("description", "").split())
    return [f'""{json.dumps(text)}""'] if text else []
