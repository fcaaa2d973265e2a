import json
import subprocess
from contextlib import suppress

import psutil
import pytest
from distributed.core import Status
from support import PROGRAMS, wait_for

from lakepress.lance._dask import connect

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def start():
    """Starts processes, and ends them and their children with the test."""
    started = []

    def start(*arguments, **options):
        started.append(psutil.Popen([str(argument) for argument in arguments], **options))
        return started[-1]

    yield start
    for process in started:
        if process.poll() is None:
            for member in [*process.children(), process]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        process.communicate()


class Dask:
    """A real scheduler, and workers that are processes of their own."""

    def __init__(self, start, folder):
        self.start, self.folder, self.workers = start, folder, []
        file = folder / "scheduler.json"
        self.scheduler = self._dask("scheduler", "--port", 0, "--scheduler-file", file)
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        listening = [it for it in self.scheduler.net_connections() if it.status == "LISTEN"]
        assert {it.laddr.ip for it in listening} == {"127.0.0.1"}

    def add_worker(self):
        options = ["--no-nanny", "--nthreads", 1, "--local-directory", self.folder]
        self.workers.append(self._dask("worker", self.address, *options))

    def wait_for_workers(self):
        with connect(self.address) as client:
            wait_for(lambda: len(client.nthreads()) == len(self.workers))
            return sorted(client.nthreads())

    def set_status(self, worker, status):
        """Pauses or resumes a worker, as its memory monitor would."""

        def change(dask_worker):
            dask_worker.memory_manager.memory_pause_fraction = False
            dask_worker.status = Status[status]

        with connect(self.address) as client:
            client.run(change, workers=[worker])
            wait_for(lambda: client.scheduler_info()["workers"][worker]["status"] == status)

    def _dask(self, *arguments):
        return self.start(PROGRAMS / "dask", *arguments, *LOOPBACK, stdin=subprocess.DEVNULL)


@pytest.fixture
def dask(start, tmp_path_factory):
    return Dask(start, tmp_path_factory.mktemp("dask"))
