"""A compaction service for Lance tables. It needs the extra `lakepress[lance]`."""

from .._service.report import PartitionReport
from ._compact import compact
from ._report import TableReport

__all__ = ["PartitionReport", "TableReport", "compact"]
