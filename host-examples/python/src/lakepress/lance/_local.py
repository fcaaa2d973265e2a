"""Worker processes on this machine.

The standard pools do not serve: they cannot kill one hung worker, and they import the caller's
script again.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import CancelledError
from contextlib import suppress
from threading import Lock
from typing import cast

import lance

from .._service.format import Outcome, Worker


class LocalCluster:
    def __init__(self, size: int) -> None:
        self._workers = {f"local-{number + 1}": _Worker() for number in range(size)}

    def workers(self) -> dict[str, Worker]:
        return dict.fromkeys(self._workers, Worker())

    def submit(self, worker: str, uri: str, task: str) -> "_Call":
        return _Call(self._workers[worker], json.dumps([uri, task, lance.__version__]))

    def close(self) -> None:
        for worker in self._workers.values():
            if worker.process:
                worker.process.kill()
            with worker.turn:
                worker.reap()


class _Worker:
    """A process that is started when it is needed, and again after it has died."""

    def __init__(self) -> None:
        self.turn = Lock()
        self.process: subprocess.Popen[str] | None = None

    def running(self) -> subprocess.Popen[str]:
        if self.process is None or self.process.poll() is not None:
            self.reap()
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "lakepress.lance._worker"],
                env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                # Ctrl-C is for the service, which then ends its workers.
                start_new_session=True,
            )
        return self.process

    def reap(self) -> None:
        if self.process:
            with suppress(OSError), self.process as process:
                process.kill()
        self.process = None


class _Call:
    def __init__(self, worker: _Worker, request: str) -> None:
        self._worker, self._request = worker, request
        self._state = Lock()
        self._cancelled = False
        self._process: subprocess.Popen[str] | None = None

    def result(self) -> Outcome:
        with self._worker.turn:
            with self._state:
                if self._cancelled:
                    raise CancelledError
                process = self._process = self._worker.running()
            answer = self._exchange(process)
            with self._state:
                self._process = None
            if self._cancelled or not answer.endswith("\n"):
                self._worker.reap()
                raise ChildProcessError(f"the worker ended with status {process.wait()}")
        return cast(Outcome, json.loads(answer))

    def cancel(self) -> None:
        with self._state:
            self._cancelled = True
            if self._process:
                self._process.kill()

    def _exchange(self, process: subprocess.Popen[str]) -> str:
        assert process.stdin
        assert process.stdout
        try:
            print(self._request, file=process.stdin, flush=True)
        except OSError:
            return ""
        return str(process.stdout.readline())
