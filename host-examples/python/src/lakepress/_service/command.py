"""What the commands of all formats share."""

import json
import logging
import os
import re
import signal
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path
from threading import Event
from typing import Any

from .._documents import encode
from .._error import LakepressError
from .._functions import settings as check_settings
from .config import Config
from .report import BaseReport

UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3_600, "d": 86_400}
PAIRS: dict[str, Any] = {"action": "append", "default": [], "metavar": "KEY=VALUE"}
WILL_RUN = ("would_start", "waiting_for_slots", "cooling_down", "blocked")


@dataclass(frozen=True)
class Command:
    format: str
    noun: str
    """What the format's reports call its files."""
    add_flags: Callable[[ArgumentParser], None]
    run: Callable[[Namespace, dict[str, Any]], Sequence[BaseReport]]
    """It is also given the keywords that every format's function takes."""
    extras: dict[str, str]
    """The extra that has a module, where that is not the format's."""
    where: Callable[[Namespace], Sequence[object]]

    def main(self) -> int:
        log = logging.getLogger(f"lakepress.{self.format.lower()}")
        try:
            arguments = self._parse(sys.argv[1:])
            _log_to_standard_error(log, arguments.level)
            reports = self.run(arguments, _keywords(arguments))
        except ModuleNotFoundError as error:
            extra = self.extras.get(error.name or "", self.format.lower())
            return _fail(f"{error}: install lakepress[{extra}]")
        except (ValueError, OSError) as error:
            return _fail(str(error))
        if not reports and not arguments.watch:
            return _fail(f"no {self.format} table in {', '.join(map(str, self.where(arguments)))}")
        if arguments.json:
            print(json.dumps({"tables": [asdict(report) for report in reports]}, indent=2))
        else:
            _print_rows([*(self._plans if arguments.dry_run else self._results)(reports)])
        return int(not arguments.watch and any(report.error for report in reports))

    def _parse(self, given: list[str]) -> Namespace:
        parser = ArgumentParser(
            prog=f"lakepress-{self.format.lower()}",
            description=f"Compacts {self.format} tables until nothing is due.",
            # A new flag would make a script's abbreviation ambiguous.
            allow_abbrev=False,
        )
        self.add_flags(parser)
        _add_flags(parser)
        arguments = parser.parse_args(given)
        if flags := Config.read(arguments.config).flags:
            if arguments.dry_run:
                flags.pop("watch", None)
            paths = flags.pop("paths", [])
            arguments, unknown = parser.parse_known_args([*_as_arguments(flags), *given])
            if unknown:
                flag = unknown[0].partition("=")[0]
                raise ValueError(f"{arguments.config}: flags: unknown flag {flag}")
            if "paths" in arguments and not arguments.paths:
                arguments.paths = [paths] if isinstance(paths, str) else list(map(str, paths))
        return arguments

    def _results(self, reports: Sequence[BaseReport]) -> Iterator[tuple[str, ...]]:
        yield "TABLE", self.noun.upper(), "JOBS", "MB REWRITTEN", "STATUS"
        for it in reports:
            written = f"{it.bytes_rewritten / 1e6:.1f}"
            yield it.name, self._count(it), f"{it.jobs_succeeded}", written, self._status(it)

    def _plans(self, reports: Sequence[BaseReport]) -> Iterator[tuple[str, ...]]:
        yield "TABLE", self.noun.upper(), "MB TO READ", "PLAN", "STATUS"
        for table in reports:
            due = [it for it in table.partitions if it.explanation["status"] in WILL_RUN]
            for it in due:
                name, why = f"{table.name} {it.name}".rstrip(), it.explanation
                status = f"{why['status']}: {why['summary']}"
                yield name, f"{it.files}", f"{it.bytes_planned / 1e6:.1f}", it.plan, status
            if not due:
                yield table.name, self._count(table), "-", "-", self._status(table)

    def _count(self, report: BaseReport) -> str:
        before, after = (getattr(report, f"{self.noun}_{it}") for it in ("before", "after"))
        return "-" if after is None else f"{after}" if before == after else f"{before} -> {after}"

    def _status(self, report: BaseReport) -> str:
        if report.error:
            return f"error: {report.error}"
        if why := report.explanation:
            return f"{why['status']}: {why['summary']}"
        return "not read yet" if self._count(report) == "-" else "nothing to merge"


def _add_flags(parser: ArgumentParser) -> None:
    add, mode = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    mode("--watch", action="store_true", help="keep going until interrupted")
    mode("--dry-run", action="store_true", help="only show what would be done, and why")
    add("--config", type=Path, metavar="FILE", help="a TOML file, read again on SIGHUP")
    add("--policy", metavar="NAME", help="start from this preset instead of the service's settings")
    add("--settings", type=Path, metavar="FILE", help="a JSON file of settings")
    add("--set", type=pair, help="override one setting", **PAIRS)
    add("--no-tiering", action="store_true", help="merge large files with small ones too")
    times: dict[str, Any] = {"type": duration, "metavar": "TIME"}
    add("--interval", default="1s", help="between looks at a busy table (default: 1s)", **times)
    add("--idle-interval", default="60s", help="and at an idle one (default: 60s)", **times)
    add("--port", type=int, metavar="N", help="serve /metrics, /status and /health on 127.0.0.1")
    add("--trace", type=Path, metavar="FILE", help="append a trace for `lakepress replay`")
    add("--json", action="store_true", help="print the report as JSON")
    levels: dict[str, Any] = {"action": "store_const", "dest": "level", "default": logging.INFO}
    add("-q", "--quiet", const=logging.WARNING, help="log only failures", **levels)
    add("-v", "--verbose", const=logging.DEBUG, help="log each start too", **levels)
    add("--version", action="version", version=f"%(prog)s {version('lakepress')}")


def _as_arguments(flags: dict[str, Any]) -> Iterator[str]:
    for key, value in flags.items():
        flag = f"--{key.replace('_', '-')}"
        if isinstance(value, bool):
            yield from [flag] if value else []
        elif isinstance(value, dict):
            yield from (f"{flag}={it}" for it in _as_pairs(value))
        else:
            yield from (f"{flag}={it}" for it in (value if isinstance(value, list) else [value]))


def _as_pairs(section: dict[str, Any], prefix: str = "") -> Iterator[str]:
    """TOML reads `spark.master = …` as nested sections."""
    for key, value in section.items():
        if isinstance(value, dict):
            yield from _as_pairs(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={str(value).lower() if isinstance(value, bool) else value}"


def _keywords(arguments: Namespace) -> dict[str, Any]:
    stop, reload = Event(), Event()

    def interrupt(number: int, _frame: object) -> None:
        stop.set()
        # A second signal does not wait for commits.
        signal.signal(number, signal.SIG_DFL)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    if arguments.config and os.name == "posix":
        signal.signal(signal.SIGHUP, lambda *_: reload.set())
    same = ("watch", "dry_run", "config", "interval", "idle_interval", "port", "trace")
    return {key: getattr(arguments, key) for key in same} | {
        "settings": _settings(arguments),
        "tiering": not arguments.no_tiering,
        "stop": stop,
        "reload": reload,
    }


def _settings(arguments: Namespace) -> Any:
    pairs = []
    if arguments.settings:
        try:
            text = encode(arguments.settings.read_bytes())
            check_settings(text)
        except LakepressError as error:
            raise ValueError(f"{arguments.settings}: {error}") from None
        pairs += json.loads(text).items()
    if arguments.policy:
        pairs.append(("preset", arguments.policy))
    return {key.strip().lower(): value for key, value in pairs + arguments.set}


def pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"expected KEY=VALUE, found {text!r}")
    return key.strip(), value.strip()


def duration(text: str) -> timedelta:
    match = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?(ms|s|m|h|d)", text.strip().lower())
    if not match:
        raise ArgumentTypeError(f"expected a time such as 500ms, 10s, 5m, 2h or 7d, found {text!r}")
    return timedelta(seconds=float(match[1]) * UNITS[match[2]])


class _OneLine(logging.Formatter):
    """Names of tables and partitions come from the data, and could forge lines of the log."""

    def format(self, record: logging.LogRecord) -> str:
        return _printable(super().format(record))


def _log_to_standard_error(log: logging.Logger, level: int) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine("%(asctime)s %(message)s", "%H:%M:%S"))
    log.addHandler(handler)
    log.setLevel(level)
    log.propagate = False


def _print_rows(rows: Sequence[tuple[str, ...]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(_printable("  ".join(map(str.ljust, row, widths)).rstrip()))


def _printable(text: str) -> str:
    return "".join(it if it.isprintable() else "?" for it in text)


def _fail(message: str) -> int:
    print(f"error: {message}", file=sys.stderr)
    return 2
