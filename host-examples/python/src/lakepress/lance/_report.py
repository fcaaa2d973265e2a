"""What the service tells its user."""

import logging
import re
from dataclasses import dataclass

from ..types import Explanation

log = logging.getLogger("lakepress.lance")

RUST_LOCATION = re.compile(r",( location:)? \S+\.rs:\d+:\d+")


@dataclass(kw_only=True)
class TableReport:
    """What became of one table."""

    uri: str
    """Its absolute path without links, or its URI."""
    name: str
    """Its path from the folder that it was found in."""
    fragments_before: int | None = None
    """When it was first read. `None` if it never was."""
    fragments_after: int | None = None
    """When it was last read."""
    jobs_succeeded: int = 0
    """Those that were committed, whole or in part."""
    jobs_failed: int = 0
    """Including those that a retry made good."""
    bytes_rewritten: int = 0
    """The size of the files that its tasks delivered, committed or not."""
    error: str | None = None
    """Why it cannot be read, or else why its latest job failed."""
    explanation: Explanation | None = None
    """Where it stood at the end, in the scheduler's words."""


def describe(error: BaseException) -> str:
    """An error on one line, without the places in Lance's source."""
    return " ".join(RUST_LOCATION.sub("", str(error)).split()) or type(error).__name__
