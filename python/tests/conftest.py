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


@pytest.fixture(scope="module")
def spark(request):
    """A session on the module's `SPARK_MASTER`. Only one can run at a time, but the JVM is kept."""
    import exactcmp as xc
    import spark_support

    session = spark_support.start(getattr(request.module, "SPARK_MASTER", "local[2]"))
    xc.spark.register(session)
    yield session
    session.stop()
