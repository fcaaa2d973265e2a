"""Finding tables."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from lance.file import LanceFileSession

from ._report import log


def root(given: str | os.PathLike[str]) -> str | Path:
    """A local path that exists, or the URI of a table or prefix elsewhere."""
    text = os.fspath(given)
    if text.startswith("file://"):
        text = url2pathname(urlsplit(text).path)
    elif "://" in text:
        return text.rstrip("/")
    path = Path(text).expanduser()
    if not text or not path.is_dir():
        raise FileNotFoundError(f"{text!r} is neither a table nor a folder")
    return path.resolve()


def find(roots: Iterable[str | Path]) -> dict[str, str]:
    """The name of each table in or under `roots`, by its URI."""
    names: dict[str, str] = {}
    for top in roots:
        if isinstance(top, str):
            found = _remote_tables(LanceFileSession(top), "") if not _is_named(top) else [""]
            names |= {f"{top}/{it}".rstrip("/"): it or top.rpartition("/")[2] for it in found}
            continue
        for table in _tables(top):
            names[os.path.realpath(table)] = str(
                table.relative_to(top) if table != top else top.name
            )
    return names


def _tables(top: Path) -> Iterator[Path]:
    if _is_table(top):
        yield top
        return
    for parent, children, _ in os.walk(top, onerror=lambda error: log.debug("%s", error)):
        tables = {child for child in children if _is_table(Path(parent, child))}
        yield from (Path(parent, child) for child in sorted(tables))
        children[:] = sorted(set(children) - tables)


def _remote_tables(store: LanceFileSession, prefix: str) -> Iterator[str]:
    """It costs one request for each folder that is not named as a table."""
    children = sorted(it.rstrip("/") for it in store.list_with_delimiter(prefix).common_prefixes)
    if any(child.rpartition("/")[2] == "_versions" for child in children):
        yield prefix
        return
    for child in children:
        yield from [child] if _is_named(child) else _remote_tables(store, child)


def _is_named(folder: str) -> bool:
    return folder.lower().endswith(".lance")


def _is_table(folder: Path) -> bool:
    # By its name too, so that a broken table is reported instead of overlooked.
    named = _is_named(folder.name) and os.path.isdir(folder)
    return named or os.path.isdir(folder / "_versions")
