import json
import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import boto3
import psutil
import pytest
from distributed.core import Status
from support import PROGRAMS, QUICK_JVM, free_port, wait_for

from lakepress.lance._dask import connect

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
S3_PORT = free_port()
S3_ADDRESS = f"http://127.0.0.1:{S3_PORT}"

# Before any client or JVM starts, so that none looks for a server or for keys elsewhere.
for name in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[name]
os.environ |= {
    "AWS_ENDPOINT_URL": S3_ADDRESS,
    "AWS_ENDPOINT": S3_ADDRESS,
    "AWS_ALLOW_HTTP": "true",
    "AWS_REGION": "us-east-1",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "test",
    "AWS_EC2_METADATA_DISABLED": "true",
    "SPARK_LOCAL_IP": "127.0.0.1",
}


@contextmanager
def processes():
    """Starts processes, and ends them and their descendants at the exit."""
    started = []

    def start(*arguments, **options):
        started.append(psutil.Popen([str(argument) for argument in arguments], **options))
        return started[-1]

    try:
        yield start
    finally:
        for process in started:
            if process.poll() is None:
                for member in [*process.children(recursive=True), process]:
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
            process.communicate()


@pytest.fixture
def start():
    with processes() as start:
        yield start


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    """An S3 server on loopback, with a bucket `lake`. Gives its address and its log of requests."""
    log = tmp_path_factory.mktemp("s3") / "requests.log"
    with processes() as start, log.open("w") as file:
        server = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", S3_PORT]
        start(*server, stderr=file, stdout=subprocess.DEVNULL)
        wait_for(lambda: "Running on" in log.read_text())
        boto3.client("s3").create_bucket(Bucket="lake")
        yield SimpleNamespace(address=S3_ADDRESS, log=log)


@pytest.fixture(scope="session")
def spark():
    """The one Spark of this process, as `compact` would start it, with SQL for the writers."""
    from lakepress.iceberg import _spark

    conf = {
        "spark.master": "local[2]",
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "UTC",
        "spark.driver.extraJavaOptions": QUICK_JVM,
    }
    with _spark.started(_spark.configuration(conf, [_spark.SQLITE, _spark.AWS])) as session:
        yield session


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
