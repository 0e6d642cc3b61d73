"""Delta and Iceberg tables, written by their own libraries."""

import pytest


def delta_table(folder, table, **options):
    deltalake = pytest.importorskip("deltalake")
    deltalake.write_deltalake(folder, table, **options)
    return deltalake.DeltaTable(folder)


def iceberg_table(folder, table):
    catalogs = pytest.importorskip("pyiceberg.catalog.sql")
    folder.mkdir(exist_ok=True)
    catalog = catalogs.SqlCatalog("c", uri=f"sqlite:///{folder}/c.db", warehouse=folder.as_uri())
    catalog.create_namespace("lake")
    created = catalog.create_table("lake.t", table.schema)
    created.append(table)
    return created
