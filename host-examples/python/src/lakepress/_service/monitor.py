"""Metrics, health and status over HTTP, on loopback."""

import asyncio
import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Self
from urllib.parse import urlsplit

from .report import TableReport

LOOPBACK = "127.0.0.1"
PATIENCE_S = 10
AS_ASKED = ("disabled", "no_gain", "paused", "outside_window", "min_interval", "switched_off")
"""The reasons to wait that need no alert."""
TEXT = "text/plain"


@dataclass(frozen=True)
class Status:
    tables: list[TableReport]
    worker_threads: int
    jobs_running: int
    starved_after_ms: int | None

    def waited_ms(self, table: TableReport) -> int:
        """The longest that one of its partitions has been due without a job."""
        explanations = (it.explanation for it in table.partitions)
        waiting = (it for it in explanations if it["status"] != "running")
        unwilling = (it for it in waiting if it["reason"] not in AS_ASKED)
        return max((it.get("waited_ms") or 0 for it in unwilling), default=0)

    def is_starved(self, table: TableReport) -> bool:
        return bool(self.starved_after_ms and self.waited_ms(table) >= self.starved_after_ms)


def metrics(status: Status) -> Iterator[str]:
    """The lines of Prometheus' text format."""
    for name, meaning, value in [
        ("worker_threads", "Tasks that can run at once.", status.worker_threads),
        ("jobs_running", "Jobs that have begun and not ended.", status.jobs_running),
    ]:
        yield from _heading(name, meaning)
        yield f"lakepress_{name} {value}"
    figures: list[tuple[str, str, Callable[[TableReport], float | None]]] = [
        ("files", "Files or fragments at the last look.", lambda it: it.files_after),
        ("score", "The highest score of a partition.", _score),
        ("waiting_seconds", "Time due without a job.", lambda it: status.waited_ms(it) / 1000),
        ("starved", "1 if it has waited for alert_after_ms.", status.is_starved),
        ("failing", "1 if it is unreadable or its latest job failed.", lambda it: bool(it.error)),
        ("jobs_succeeded_total", "Jobs committed.", lambda it: it.jobs_succeeded),
        ("jobs_failed_total", "Jobs that failed.", lambda it: it.jobs_failed),
        ("rewritten_bytes_total", "Bytes that jobs wrote.", lambda it: it.bytes_rewritten),
        ("task_seconds_total", "Time in tasks and commits.", lambda it: it.task_seconds),
    ]
    for name, meaning, figure in figures:
        yield from _heading(f"table_{name}", meaning)
        for table in status.tables:
            if (number := figure(table)) is not None:
                labels = f"table={_quoted(table.name)},uri={_quoted(table.uri)}"
                yield f"lakepress_table_{name}{{{labels}}} {float(number)}"


def _score(table: TableReport) -> float:
    scores = table.explanation and table.explanation["scores"]
    return scores["max"] if scores else 0


def _heading(name: str, meaning: str) -> Iterator[str]:
    yield f"# HELP lakepress_{name} {meaning}"
    yield f"# TYPE lakepress_{name} {'counter' if name.endswith('_total') else 'gauge'}"


def _quoted(label: str) -> str:
    return '"' + label.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n") + '"'


class Monitor:
    """Create it on the service's event loop, where it then calls `status`."""

    def __init__(self, port: int, status: Callable[[], Status]) -> None:
        loop = asyncio.get_running_loop()

        async def answer(path: str) -> tuple[HTTPStatus, str, str]:
            return _answer(path, status)

        class Handler(BaseHTTPRequestHandler):
            timeout = PATIENCE_S

            def do_GET(self) -> None:
                # A web page could reach loopback under a name of its own.
                host = self.headers.get("Host", LOOPBACK).partition(":")[0]
                if host.lower() not in (LOOPBACK, "localhost"):
                    self.send_error(HTTPStatus.FORBIDDEN, f"Ask for {LOOPBACK} or localhost")
                    return
                asked = asyncio.run_coroutine_threadsafe(answer(urlsplit(self.path).path), loop)
                try:
                    code, kind, text = asked.result(PATIENCE_S)
                except TimeoutError:
                    code, kind, text = HTTPStatus.SERVICE_UNAVAILABLE, TEXT, "no answer\n"
                body = text.encode(errors="replace")
                self.send_response(code)
                self.send_header("Content-Type", f"{kind}; charset=utf-8")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, format: str, *args: object) -> None:
                pass

        try:
            self._server = ThreadingHTTPServer((LOOPBACK, port), Handler)
        except OSError as error:
            raise OSError(f"cannot listen on port {port}: {error.strerror}") from None
        self.address = f"http://{LOOPBACK}:{self._server.server_port}"

    def __enter__(self) -> Self:
        Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()


def _answer(path: str, status: Callable[[], Status]) -> tuple[HTTPStatus, str, str]:
    match path:
        case "/metrics":
            return HTTPStatus.OK, f"{TEXT}; version=0.0.4", "\n".join([*metrics(status()), ""])
        case "/status":
            return HTTPStatus.OK, "application/json", json.dumps(asdict(status()), indent=2)
        case "/health" if status().worker_threads:
            return HTTPStatus.OK, TEXT, "ok\n"
        case "/health":
            return HTTPStatus.SERVICE_UNAVAILABLE, TEXT, "no worker takes tasks\n"
        case _:
            return HTTPStatus.NOT_FOUND, TEXT, "try /metrics, /status or /health\n"
