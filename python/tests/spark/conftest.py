import os
from unittest import mock

import exactcmp as xc
import pytest
import spark_support


@pytest.fixture(scope="session")
def spark_cache(tmp_path_factory):
    """The extension is compiled afresh, unless `EXACTCMP_CACHE_DIR` is set."""
    folder = os.environ.get("EXACTCMP_CACHE_DIR") or str(tmp_path_factory.mktemp("cache"))
    with mock.patch.dict(os.environ, EXACTCMP_CACHE_DIR=folder):
        yield


@pytest.fixture(scope="module")
def spark(request, spark_cache):
    """A session on the module's `SPARK_MASTER`, exact if it sets `SPARK_IS_EXACT`.

    Only one can run at a time, but the JVM is kept.
    """
    master = getattr(request.module, "SPARK_MASTER", "local[2]")
    session = spark_support.start(master, getattr(request.module, "SPARK_IS_EXACT", False))
    xc.spark.register(session)
    yield session
    session.stop()
