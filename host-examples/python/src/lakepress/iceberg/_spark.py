"""Starting Spark, and reaching its JVM."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

import pyspark
from py4j.java_gateway import JavaPackage
from py4j.protocol import Py4JError, Py4JJavaError
from pyspark.sql import SparkSession

from .._service.report import describe
from .._service.threads import on_thread

Java: TypeAlias = Any

ICEBERG_VERSION = "1.12.0"
SCALA_OF_SPARK = {"3.5": "2.12", "4.0": "2.13", "4.1": "2.13"}
SQLITE = "org.xerial:sqlite-jdbc:3.50.3.0"
AWS = f"org.apache.iceberg:iceberg-aws-bundle:{ICEBERG_VERSION}"
SIGNS = {SQLITE: "jdbc:sqlite:", AWS: r"s3://|org\.apache\.iceberg\.aws\."}
"""What in Spark's configuration shows that a jar is needed."""
LOCAL = {
    "spark.master": "local[*]",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.memory": "2g",
    "spark.ui.enabled": "false",
}
ANYWHERE = {
    "spark.app.name": "lakepress",
    "spark.ui.showConsoleProgress": "false",
    # The service reports each failure itself, on one line.
    "spark.log.level": "OFF",
}


def runtime_package() -> str:
    """The Maven coordinates of Iceberg's jar for the installed PySpark."""
    release = ".".join(pyspark.__version__.split(".")[:2])
    if release not in SCALA_OF_SPARK:
        raise ValueError(
            f"Iceberg {ICEBERG_VERSION} has no jar for PySpark {pyspark.__version__}: "
            f"install PySpark {' or '.join(SCALA_OF_SPARK)}, or name a jar in spark.jars"
        )
    artifact = f"iceberg-spark-runtime-{release}_{SCALA_OF_SPARK[release]}"
    return f"org.apache.iceberg:{artifact}:{ICEBERG_VERSION}"


def configuration(given: Mapping[str, str], packages: Iterable[str]) -> dict[str, str]:
    """The user's configuration on top of the defaults, with the jars that it does not name."""
    local = given.get("spark.master", "local").startswith("local")
    conf = ANYWHERE | (LOCAL if local else {}) | dict(given)
    named = f"{conf.get('spark.jars', '')},{conf.get('spark.jars.packages', '')}"
    wanted = [] if "iceberg-spark-runtime" in named else [runtime_package()]
    values = " ".join(given.values())
    needed = {*packages, *(jar for jar, sign in SIGNS.items() if re.search(sign, values))}
    wanted += [it for it in sorted(needed) if it.split(":")[1] not in named]
    if theirs := conf.get("spark.jars.packages"):
        conf["spark.jars.packages"] = ",".join([theirs, *wanted])
    elif wanted:
        conf["spark.jars.packages"] = ",".join(wanted)
        conf.setdefault("spark.jars.ivySettings", str(Path(__file__).with_name("ivysettings.xml")))
    return conf


@contextmanager
def started(conf: Mapping[str, str]) -> Iterator[SparkSession]:
    if pyspark.SparkContext._active_spark_context is not None:
        raise ValueError("this process runs Spark already: pass its session as `spark`")
    if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
        raise OSError("Spark needs Java 17 or later: install it, or set JAVA_HOME")
    try:
        # On the main thread, PySpark would take over Ctrl-C.
        spark = on_thread(SparkSession.builder.config(map=dict(conf)).getOrCreate).result()
    except (RuntimeError, Py4JError) as error:
        raise OSError(f"Spark did not start: {java_message(error)}") from None
    try:
        yield spark
    finally:
        # It raises if the JVM has died, which would hide the error that says so.
        with suppress(Py4JError, OSError):
            spark.stop()


def iceberg_package(spark: SparkSession) -> Java:
    """`org.apache.iceberg` in the session's JVM."""
    if getattr(type(spark), "__module__", "").startswith("pyspark.sql.connect"):
        raise ValueError("a Spark Connect session has no JVM to call Iceberg in: use a classic one")
    jvm: Java = spark._jvm
    if isinstance(jvm.org.apache.iceberg.spark.actions.SparkActions, JavaPackage):
        raise ValueError(
            f"Spark lacks Iceberg's jar: add {runtime_package()} to spark.jars.packages"
        )
    return jvm.org.apache.iceberg


def register_sqlite(spark: SparkSession) -> bool:
    """Java registers a driver by itself only if it was on the first class path."""
    jvm: Java = spark._jvm
    return not isinstance(jvm.org.sqlite.JDBC, JavaPackage) and jvm.org.sqlite.JDBC.isValidURL(
        "jdbc:sqlite:"
    )


def each(iterable: Java) -> Iterator[Java]:
    """Py4J's own iteration ends with a Java exception, which PySpark is slow to translate."""
    iterator = iterable.iterator()
    while iterator.hasNext():
        yield next(iterator)


def java_message(error: BaseException) -> str:
    """The messages of a Java exception and of its first cause, without the stack."""
    cause: Java = error.java_exception if isinstance(error, Py4JJavaError) else None
    if not (cause := cause or getattr(error, "_origin", None)):
        return describe(error).partition(" at py4j.")[0]
    top = _one_line(cause.getMessage() or cause.getClass().getSimpleName())
    while deeper := cause.getCause():
        cause = deeper
    root = _one_line(cause.getMessage() or "")
    return top if root in top else f"{top}: {root}"


def _one_line(message: str) -> str:
    """Spark's account of stages and attempts is left out, or the cause would be cut off."""
    line = " ".join(re.split(r"\n\s*at ", message)[0].split())
    return re.sub(r"^.*most recent failure: Lost task .*?\): ", "", line)[:1000]


@contextmanager
def java_errors() -> Iterator[None]:
    """Turns Java's exceptions into `OSError`s of one line."""
    try:
        yield
    except Exception as error:
        if isinstance(error, Py4JError) or hasattr(error, "_origin"):
            raise OSError(java_message(error)) from None
        raise
