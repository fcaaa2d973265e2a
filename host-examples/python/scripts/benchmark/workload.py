"""Seeded appends, with skewed rates and mixed sizes."""

import random
from dataclasses import dataclass

import pyarrow as pa

ROW_BYTES = 100
ROWS_PER_APPEND = (100, 1_000, 10_000)
SCHEMA = pa.schema({"payload": pa.binary()})


@dataclass(frozen=True)
class Workload:
    tables: int
    appends_per_s: float
    seconds: float
    seed: int

    @property
    def rates(self) -> list[float]:
        """The table of rank k is written 1/k as often as the first."""
        weights = [1 / (rank + 1) for rank in range(self.tables)]
        return [self.appends_per_s * it / sum(weights) for it in weights]

    def rows(self, table: int) -> int:
        return ROWS_PER_APPEND[(table + self.seed) % len(ROWS_PER_APPEND)]

    def appends(self) -> list[tuple[float, int]]:
        """When each is due, and its table."""
        draw, count = random.Random(self.seed), round(self.appends_per_s * self.seconds)
        times = sorted(draw.uniform(0, self.seconds) for _ in range(count))
        return list(zip(times, draw.choices(range(self.tables), self.rates, k=count), strict=True))

    def batch(self, table: int, draw: random.Random) -> pa.Table:
        return pa.table([[draw.randbytes(ROW_BYTES) for _ in range(self.rows(table))]], SCHEMA)
