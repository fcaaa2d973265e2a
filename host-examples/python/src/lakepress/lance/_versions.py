"""A table's versions: noticing new ones, and removing old ones."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import pairwise
from typing import cast

import lance

from ._replaced import held

# Some file systems keep times this coarsely.
SETTLED_NS = 3_000_000_000
MOST_TRANSACTIONS_READ = 20


def folder_stamp(uri: str) -> object:
    """For a local table, a value that changes with every commit, at the cost of one `stat`.

    It is `None` elsewhere, and while another commit could still get the same time.
    """
    if "://" in uri:
        return None
    try:
        folder = os.stat(os.path.join(uri, "_versions"))
    except OSError:
        return None
    settled = time.time_ns() - folder.st_ctime_ns > SETTLED_NS
    return (folder.st_ino, folder.st_mtime_ns, folder.st_ctime_ns) if settled else None


def has_rewrite(dataset: lance.LanceDataset, after: int) -> bool:
    """Whether a recent version since `after` is a compaction."""
    for version in range(dataset.version, after, -1)[:MOST_TRANSACTIONS_READ]:
        with suppress(OSError, ValueError):
            transaction = dataset.read_transaction(version)
            if transaction and isinstance(transaction.operation, lance.LanceOperation.Rewrite):
                return True
    return False


def written_s(version: Mapping[str, object]) -> float:
    """When a version was committed, in seconds since 1970."""
    return cast(datetime, version["timestamp"]).timestamp()


def remove_old_versions(uri: str, older_than: timedelta) -> float | None:
    """Removes the versions that stopped being the latest at least `older_than` ago.

    Gives the time at which the next one will be old enough, if any is left. Lance's own
    `older_than` counts from a version's commit, so it would take the version of a quiet table from
    a reader who opened it just before the compaction.
    """
    with held(uri) as path:
        dataset, now_s = lance.dataset(path), time.time()
        replaced, next_s = [], None
        for version, successor in pairwise(dataset.versions()):
            due_s = written_s(successor) + older_than.total_seconds()
            if due_s > now_s:
                next_s = due_s
                break
            replaced.append(version["version"])
        if replaced:
            dataset.cleanup_old_versions(versions=replaced, error_if_tagged_old_versions=False)
    return next_s
