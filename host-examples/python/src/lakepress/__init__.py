"""Decides when, where and in what order a lakehouse compacts.

`decide` and `explain` answer from one snapshot, and `Scheduler` keeps the same rules warm.
Documents are plain dictionaries, typed in `lakepress.types`. A `Driver` runs a scheduler for your
`Host`. `lakepress.iceberg` and `lakepress.lance` compact tables.
"""

from . import types as types
from ._driver import CommitRefused, Driver, Host, Published, Reply
from ._error import LakepressError
from ._functions import decide, explain, presets, settings
from ._scheduler import Scheduler

__all__ = [
    "CommitRefused",
    "Driver",
    "Host",
    "LakepressError",
    "Published",
    "Reply",
    "Scheduler",
    "decide",
    "explain",
    "presets",
    "settings",
]
