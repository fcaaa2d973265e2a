"""A compaction service for Apache Iceberg tables. It needs the extra `lakepress[iceberg]`."""

from .._service.report import PartitionReport, TableReport
from ._compact import compact

__all__ = ["PartitionReport", "TableReport", "compact"]
