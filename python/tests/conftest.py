import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support", "file_support", "watch_cells")

settings.register_profile(
    "exactcmp",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("exactcmp")
