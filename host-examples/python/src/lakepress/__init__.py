"""Decides when, where and in what order a lakehouse compacts.

`decide` and `explain` answer from one snapshot, and `Scheduler` keeps the same rules warm.
Documents are plain dictionaries, typed in `lakepress.types`. `lakepress.lance` compacts tables.
"""

from . import types as types
from ._error import LakepressError
from ._functions import decide, explain, presets, settings
from ._scheduler import Scheduler

__all__ = [
    "LakepressError",
    "Scheduler",
    "decide",
    "explain",
    "presets",
    "settings",
]
