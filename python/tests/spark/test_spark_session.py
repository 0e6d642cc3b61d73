"""Compiling the extension, and starting a session with it."""

import os
import zipfile
from unittest import mock

import exactcmp as xc
import pytest
from internals import internal
from spark_support import ENVIRONMENT, RELEASE, builder_for, start
from support import P


@pytest.fixture(autouse=True)
def environment(spark_cache):
    with mock.patch.dict(os.environ, ENVIRONMENT):
        yield


def test_the_source_compiles_with_no_warning(tmp_path):
    # Spark 3.5 has Scala 2.12, which takes a private object that another file uses for unused.
    lints = ["-Xlint:-unused,_"] if RELEASE < (4, 0) else ["-Xlint", "-Wunused"]
    options = *lints, "-deprecation", "-feature", "-Xfatal-warnings"
    internal("compile_to")(tmp_path / "linted.jar", *options)
    with zipfile.ZipFile(tmp_path / "linted.jar") as archive:
        assert "exactcmp/spark/ExactExtension.class" in archive.namelist()


def test_java_is_needed_only_to_compile(monkeypatch, tmp_path, capsys):
    path = xc.spark.jar()
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    assert xc.spark.jar() == path
    monkeypatch.setenv("EXACTCMP_CACHE_DIR", str(tmp_path / "empty"))
    with pytest.raises(FileNotFoundError, match="no java in JAVA_HOME"):
        xc.spark.jar()
    assert "compiling" in capsys.readouterr().err


def test_an_installation_before_3_5_is_refused(monkeypatch, tmp_path):
    (tmp_path / "jars").mkdir()
    for name in ("spark-catalyst_2.12-3.4.4.jar", "scala-compiler-2.12.17.jar"):
        (tmp_path / "jars" / name).touch()
    monkeypatch.setenv("SPARK_HOME", str(tmp_path))
    with pytest.raises(ImportError, match=r"needs Spark 3\.5 or later in"):
        xc.spark.jar()


def test_the_users_jars_and_extensions_are_kept(tmp_path):
    theirs = tmp_path / "theirs.jar"
    zipfile.ZipFile(theirs, "w").close()
    # Or the JVM would keep these settings for every later session.
    start("local[1]").stop()
    builder = xc.spark.make_exact(builder_for("local[1]").config("spark.jars", str(theirs)))
    with builder.config("spark.sql.extensions", "their.Extension").getOrCreate() as session:
        assert session.conf.get("spark.jars").startswith(f"{theirs},")
        assert session.conf.get("spark.sql.extensions").startswith("their.Extension,")
        query = session.sql(f"SELECT {P + 1} = {P}d")
        with xc.watch() as findings:
            assert not query.first()[0]
        assert (findings, findings.unwatched) == ([], [])
        assert len(xc.spark.check(query)) == 1


def test_a_session_that_starts_in_between_is_refused():
    builder = xc.spark.make_exact(builder_for("local[1]"))
    with start("local[1]"), pytest.raises(RuntimeError, match="already running"):
        builder.getOrCreate()
