"""Finding tables."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ._report import log


def root(given: str | os.PathLike[str]) -> str | Path:
    """A local path that exists, or the URI of a table elsewhere."""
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
    names = {}
    for top in roots:
        if isinstance(top, str):
            names[top] = top.rpartition("/")[2]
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


def _is_table(folder: Path) -> bool:
    # By its name too, so that a broken table is reported instead of overlooked.
    named = folder.suffix.lower() == ".lance" and os.path.isdir(folder)
    return named or os.path.isdir(folder / "_versions")
