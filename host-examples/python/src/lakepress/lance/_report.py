"""The service's report, in Lance's terms."""

import logging
from dataclasses import dataclass
from typing import Self

from .._service import report

log = logging.getLogger("lakepress.lance")


@dataclass(kw_only=True)
class TableReport(report.BaseReport):
    """What became of one table."""

    fragments_before: int | None = None
    """When it was first read. `None` if it never was."""
    fragments_after: int | None = None
    """When it was last read."""

    @classmethod
    def of(cls, table: report.TableReport) -> Self:
        return cls(**{key.replace("files_", "fragments_"): it for key, it in vars(table).items()})
