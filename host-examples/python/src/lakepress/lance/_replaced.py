"""Tables that are dropped, and perhaps created again, while a job works on them.

Lance finds conflicts by version number, so a commit that was prepared for the old table lands on
top of the new one, and names files that are gone. Its `commit_lock` hook is no cure: with it Lance
no longer creates a manifest atomically, and could overwrite a writer's commit.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import takewhile

import lance
from lance import LanceOperation
from lance.file import LanceFileSession

from .._driver import CommitRefused
from ._files import data_files, fragments_of, remove

OPEN_FILES = "/proc/self/fd"


@contextmanager
def held(uri: str) -> Iterator[str]:
    """A path to the table that never leads to a later one of the same name, where there is one.

    On Linux it goes through the open folder, so once that is removed every write fails.
    """
    if "://" in uri or not os.path.isdir(OPEN_FILES):
        yield uri
        return
    folder = os.open(uri, os.O_RDONLY | os.O_DIRECTORY)
    path = f"{OPEN_FILES}/{folder}"
    try:
        yield path
    except (OSError, ValueError) as error:
        if not os.fstat(folder).st_nlink:
            raise FileNotFoundError("the table was dropped meanwhile") from error
        raise OSError(str(error).replace(path[1:], uri[1:])) from error
    finally:
        os.close(folder)


@dataclass(frozen=True)
class Footprint:
    """What tells the versions that came from a commit."""

    read_version: int
    old_files: set[str]
    """The table's data files before it."""
    new_files: set[str]


def undo_if_replaced(uri: str, commit: Footprint) -> None:
    """Where `held` cannot help, puts a table back as its writer left it, and raises."""
    store = LanceFileSession(uri)
    if commit.new_files and all(map(store.contains, commit.new_files)):
        return
    stored = set(store.list("data"))
    lost = commit.new_files - stored
    if stored.isdisjoint(commit.old_files):
        lost |= commit.old_files
    if not lost or not any(it.endswith(".manifest") for it in store.list("_versions")):
        return
    dataset = lance.dataset(uri)

    def is_broken(version: int) -> bool:
        files = data_files(fragments_of(dataset.checkout_version(version)))
        return version > commit.read_version and not lost.isdisjoint(files)

    versions = [it["version"] for it in dataset.versions() if it["version"] <= dataset.version]
    broken = list(takewhile(is_broken, reversed(versions)))
    if broken:
        sound = versions[: -len(broken)]
        outcome = _put_back(dataset, store, sound[-1] if sound else None, broken[-1])
        raise CommitRefused(f"the table was dropped during the commit, {outcome}")


def _put_back(
    dataset: lance.LanceDataset, store: LanceFileSession, sound: int | None, first_broken: int
) -> str:
    last_broken = dataset.version
    if sound is not None:
        # A new version, because a writer that has seen the broken ones would not look below them.
        restore = LanceOperation.Restore(sound)
        dataset = lance.LanceDataset.commit(dataset, restore, read_version=last_broken)
        last_broken = dataset.version - 1
    broken = range(first_broken, last_broken + 1)
    transactions = [dataset.read_transaction(version) for version in broken]
    operations = [it.operation for it in transactions if it]
    appends = [it for it in operations if isinstance(it, LanceOperation.Append)]
    fragments = [fragment for append in appends for fragment in append.fragments]
    if fragments:
        again = (
            LanceOperation.Overwrite(dataset.lance_schema, fragments)
            if sound is None
            else LanceOperation.Append(fragments)
        )
        lance.LanceDataset.commit(dataset, again, read_version=dataset.version)
    elif sound is None:
        remove(store, store.list("_versions") + store.list("_transactions"))
        return "and what the commit left of it was removed"
    kinds = {type(it).__name__ for it in operations} - {"Append", "Rewrite", "BaseOperation"}
    repeat = f"; repeat the {', '.join(sorted(kinds))} of versions {broken[0]} to {broken[-1]}"
    return f"and its successor was put back as its writer left it{repeat if kinds else ''}"
