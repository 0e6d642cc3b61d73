import os
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support")

settings.register_profile(
    "exactcmp",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("exactcmp")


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
    import exactcmp as xc
    import spark_support

    master = getattr(request.module, "SPARK_MASTER", "local[2]")
    session = spark_support.start(master, getattr(request.module, "SPARK_IS_EXACT", False))
    xc.spark.register(session)
    yield session
    session.stop()
