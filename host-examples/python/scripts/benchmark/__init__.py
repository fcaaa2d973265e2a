"""A wall-clock comparison of the service with loops. See `docs/service-benchmark.md`."""
