"""Dask. Its arrays and its frames load apart, since a user may have only one of them."""

from typing import Any

from exactcmp._columns.base import Frames, Kind, Library
from exactcmp._columns.clusters import Engine


def _is_from(package: str, cls: type[Any]) -> bool:
    return any(base.__module__.startswith(f"dask.{package}") for base in cls.__mro__)


def _is_frame(value: Any) -> bool:
    return _is_from("dataframe", type(value)) and getattr(value, "ndim", 0) == 2


class _Dask(Library):
    def kind_of(self, cls: type[Any]) -> Kind | None:
        if _is_from("array", cls):
            from exactcmp._libraries.dask.arrays import ARRAY

            return ARRAY
        if _is_from("dataframe", cls):
            from exactcmp._libraries.dask.series import PARTITIONED

            return PARTITIONED
        return None

    def frames_for(self, frame: Any) -> Frames | None:
        if not _is_frame(frame):
            return None
        from exactcmp._libraries.dask.frames import FRAMES

        return FRAMES

    def engine_for(self, frame: Any) -> Engine | None:
        if not _is_frame(frame):
            return None
        from exactcmp._libraries.dask.engine import ENGINE

        return ENGINE


LIBRARY = _Dask()
