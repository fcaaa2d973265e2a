"""The configuration file."""

import json
import os
import tomllib
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Self, cast

from .._error import LakepressError
from .._functions import settings as check_settings
from .._scheduler import Scheduler
from ..types import Settings, TableOptions

KINDS = {"include": list, "exclude": list, "settings": dict, "tables": dict, "flags": dict}


@dataclass(frozen=True)
class Config:
    include: list[str] = field(default_factory=lambda: ["*"])
    exclude: list[str] = field(default_factory=list)
    settings: Settings = field(default_factory=Settings)
    tables: dict[str, TableOptions] = field(default_factory=dict)
    """By name or pattern."""
    flags: dict[str, Any] = field(default_factory=dict)
    """The command's own, which it reads once."""

    @classmethod
    def read(cls, path: str | os.PathLike[str] | None) -> Self:
        if path is None:
            return cls()
        data = Path(path).read_bytes()
        try:
            return cls(**_checked(tomllib.loads(data.decode(json.detect_encoding(data)))))
        except ValueError as error:
            raise ValueError(f"{os.fspath(path)}: {error}") from None

    def includes(self, name: str) -> bool:
        return any(matches(name, it) for it in self.include) and not any(
            matches(name, it) for it in self.exclude
        )

    def options(self, name: str) -> TableOptions:
        """Where several entries match, the later one's values win."""
        entries = (it for pattern, it in self.tables.items() if matches(name, pattern))
        return cast(TableOptions, {key: value for it in entries for key, value in it.items()})


def matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)


def _checked(document: dict[str, Any]) -> dict[str, Any]:
    for key, value in document.items():
        if key not in KINDS:
            near = get_close_matches(key, KINDS, 1)
            hint = f"did you mean `{near[0]}`?" if near else f"expected one of {', '.join(KINDS)}"
            raise ValueError(f"unknown key `{key}`; {hint}")
        if KINDS[key] is dict and not isinstance(value, dict):
            raise ValueError(f"{key}: expected a section, [{key}], found {value!r}")
        if KINDS[key] is list and not (
            isinstance(value, list) and all(isinstance(it, str) for it in value)
        ):
            raise ValueError(f'{key}: expected a list of names, such as ["a*"], found {value!r}')
    try:
        check_settings(document.get("settings", {}))
    except LakepressError as error:
        raise ValueError(f"settings.{error.path}: {error.message}") from None
    scheduler = Scheduler()
    for name, options in document.get("tables", {}).items():
        try:
            scheduler.apply([{"table_options": {"table": 1, "options": options}}])
        except LakepressError as error:
            key = error.path.partition(".options")[2]
            hint = "; a name with a dot needs quotes" if "{" in repr(options)[1:] else ""
            raise ValueError(f'tables."{name}"{key}: {error.message}{hint}') from None
    return document
