"""A snapshot's files by partition, kept up to date by reading only the manifests that are new."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import Any, NamedTuple, TypeAlias, cast

import fastavro

DATA, POSITION_DELETES, EQUALITY_DELETES = 0, 1, 2
DELETED = 2
FILE_PATH_FIELD = 2147483546

Key: TypeAlias = tuple[int, tuple[object, ...]]
"""A partition: the id of its spec, and its values."""
NAN = float("nan")


class File(NamedTuple):
    path: str
    content: int
    bytes: int
    rows: int
    sequence: int
    applies_to: str | None
    """For position deletes that all lie in one data file, its path."""


class Manifests:
    def __init__(self) -> None:
        self._keys: dict[str, list[Key]] = {}
        """By manifest, the partitions in it."""
        self.partitions: dict[Key, dict[str, list[File]]] = {}
        """The files of each, by manifest."""

    def files(self, key: Key) -> list[File]:
        return [file for files in self.partitions.get(key, {}).values() for file in files]

    def follow(self, manifest_list: str | None, read: Callable[[str], bytes]) -> set[Key]:
        """Moves to the snapshot with this manifest list. Gives the partitions that may differ."""
        listed = (
            {it["manifest_path"]: it for it in _records(read(manifest_list))}
            if manifest_list
            else {}
        )
        new = {
            path: _files(it, read(path)) for path, it in listed.items() if path not in self._keys
        }
        touched = set()
        for path in self._keys.keys() - listed.keys():
            for key in self._keys.pop(path):
                touched.add(key)
                del self.partitions[key][path]
                if not self.partitions[key]:
                    del self.partitions[key]
        for path, by_key in new.items():
            self._keys[path] = list(by_key)
            touched.update(by_key)
            for key, files in by_key.items():
                self.partitions.setdefault(key, {})[path] = files
        return touched


def _files(manifest: dict[str, Any], data: bytes) -> dict[Key, list[File]]:
    by_key: dict[Key, list[File]] = defaultdict(list)
    for entry in _records(data):
        if entry["status"] == DELETED:
            continue
        file, sequence = entry["data_file"], entry.get("sequence_number")
        content = file.get("content") or DATA
        # A tuple finds NaN equal to itself only if it is the same object.
        values = tuple(it if it == it else NAN for it in file["partition"].values())
        by_key[manifest["partition_spec_id"], values].append(
            File(
                file["file_path"],
                content,
                file["file_size_in_bytes"],
                file["record_count"],
                manifest.get("sequence_number") or 0 if sequence is None else sequence,
                _referenced(file) if content == POSITION_DELETES else None,
            )
        )
    return by_key


def _referenced(file: dict[str, Any]) -> str | None:
    if path := file.get("referenced_data_file"):
        return str(path)
    lower, upper = (
        next((it["value"] for it in file.get(bounds) or [] if it["key"] == FILE_PATH_FIELD), None)
        for bounds in ("lower_bounds", "upper_bounds")
    )
    return lower.decode(errors="replace") if lower and lower == upper else None


def _records(data: bytes) -> Iterator[dict[str, Any]]:
    """Logical types stay as they are stored, since Python's dates cannot hold all of Iceberg's."""
    blocks: Any = fastavro.block_reader(BytesIO(data))
    stored = json.loads(blocks.metadata["avro.schema"], object_hook=_without_logical_type)
    schema = fastavro.parse_schema(stored)
    for block in blocks:
        for _ in range(block.num_records):
            yield cast(dict[str, Any], fastavro.schemaless_reader(block.bytes_, schema, None))


def _without_logical_type(schema: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in schema.items() if key != "logicalType"}
