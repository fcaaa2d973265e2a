"""Removing old versions."""

import time
from collections.abc import Mapping
from datetime import datetime, timedelta
from itertools import pairwise
from typing import cast

import lance

from ._replaced import held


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
