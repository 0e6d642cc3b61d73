"""Builds the Catalyst extension, with the Scala compiler that comes with Spark."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import pyspark
from pyspark.find_spark_home import _find_spark_home

from exactcmp._common.cache import cached
from exactcmp._common.versions import require_version

SOURCES = Path(__file__).with_name("scala")


def jar() -> str:
    """The path of the extension's jar, for `spark-submit --jars` and JVM jobs.

    The first call compiles it for the installed Spark, and later ones find it in the cache.
    """
    require_version(pyspark, "3.5", "the Spark extension")
    libraries = [_library(name) for name in ("spark-catalyst_", "scala-compiler-")]
    sources = [part for path in _sources() for part in (path.name, path.read_text("utf-8"))]

    def make(path: Path) -> None:
        print(f"exactcmp: compiling its extension for {libraries[0].name}, once", file=sys.stderr)
        compile_to(path)

    return str(
        cached("exactcmp-spark.jar", [SOURCES, *libraries], "\0".join(sources).encode(), make)
    )


def compile_to(path: Path, *options: str, sources: Sequence[Path] = ()) -> None:
    """Compiles the sources, by default the extension's, into a jar."""
    libraries = _library("scala-compiler-").with_name("*")
    # The compiler runs so briefly that the JVM is quicker without its optimising JIT.
    java = [_java(), "-Xss8m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", str(libraries)]
    scalac = ["scala.tools.nsc.Main", "-usejavacp", "-encoding", "UTF-8", *options, "-d", str(path)]
    # The compiler also looks for classes in its working folder, so that must not be the user's.
    command = [*java, *scalac, *map(str, sources or _sources())]
    done = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, check=False)
    if done.returncode:
        problem = f"cannot compile exactcmp's extension for the Spark in {libraries.parent}"
        raise RuntimeError(f"{problem}:\n{done.stdout}{done.stderr}")


def _sources() -> list[Path]:
    """The common files, and those of the latest folder, such as `4.0`, that is not too new."""
    release = _numbers(_library("spark-catalyst_").stem.split("-")[2])
    folders = [it for it in SOURCES.iterdir() if it.is_dir() and _numbers(it.name) <= release]
    if not folders:
        raise ImportError(f"the Spark extension needs Spark 3.5 or later in {_find_spark_home()}")
    folder = max(folders, key=lambda it: _numbers(it.name))
    return sorted([*SOURCES.glob("*.scala"), *folder.glob("*.scala")])


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def _library(prefix: str) -> Path:
    folder = Path(_find_spark_home(), "jars").resolve()
    for path in sorted(folder.glob(f"{prefix}*.jar")):
        return path
    raise FileNotFoundError(
        f"{folder} has no {prefix}*.jar; set SPARK_HOME to a full Spark installation"
    )


def _java() -> str:
    """The path of the `java` program that Spark would start."""
    home = os.environ.get("JAVA_HOME")
    if found := shutil.which("java", path=Path(home, "bin") if home else None):
        return os.path.abspath(found)
    place = f"in JAVA_HOME ({home})" if home else "on the PATH"
    raise FileNotFoundError(f"Spark needs Java, and there is no java {place}")
