"""Finds the cluster, if any, on whose workers a report runs."""

from functools import partial

from exactcmp._columns.base import Library
from exactcmp._columns.clusters import Engine
from exactcmp._columns.registry import ask, packages_of


def _own_engine(table: object, library: Library) -> Engine | None:
    return library.engine_for(table)


def engine_for(*tables: object) -> Engine | None:
    if all("pyspark" in packages_of(table) for table in tables):
        from exactcmp.spark._engine import ENGINE

        return ENGINE
    return next(filter(None, (ask(type(it), partial(_own_engine, it)) for it in tables)), None)
