"""Makes what the lines of `loses.txt` and `innocent.txt` use, in the current folder."""
# ruff: noqa: F401

import array
import csv
import ctypes
import decimal
import gzip
import io
import json
import random
import sqlite3
import statistics
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import geopandas as gpd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.json
import pyarrow.parquet as pq
import scipy.interpolate
import scipy.sparse
import xarray as xr
from astropy.table import Table
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.preprocessing import StandardScaler

import duckdb

plt.switch_backend("Agg")
A, B, C = 1541815603606036481, 1541815603607036483, 1541815603608036485
AMOUNT = decimal.Decimal("1234567890123456.7891")
ids = np.array([A, B, C])
floats = ids.astype(float)
df = pd.DataFrame({"id": ids, "g": ["x", "x", "y"], "k": [1, 2, 3], "w": [0.5, 1.5, 2.5]})
nums = df[["id", "w"]]
gaps = pd.DataFrame({"id": pd.array([A, None, C], "Int64"), "g": ["x", "x", "y"]})
pf = pl.DataFrame(df.to_dict("list"))
earlier = pf.lazy()
tb = pa.table({"id": [A, None, C], "w": [0.5, 1.5, 2.5]})
records = [{"id": A, "u": {"id": B}}, {"id": None, "u": {}}]

Path("gap.csv").write_text(f"k,id\n1,{A}\n2,\n3,{C}\n")
Path("gap.csv.gz").write_bytes(gzip.compress(Path("gap.csv").read_bytes()))
Path("mixed.csv").write_text(f"k,id\n1,{A}\n2,7.0\n3,{C}\n")
Path("printed.csv").write_text(f"k,id\n1,{A}\n2,1.24456E+18\n")
Path("mixed.jsonl").write_text(f'{{"id":{A}}}\n{{"id":7.0}}\n')
Path("amounts.csv").write_text(f"amount\n19.99\n{AMOUNT}\n")
df.assign(x=floats).to_csv("floats.csv")
pq.write_table(tb, "gap.parquet")
pq.write_table(pa.table({"order": [{"id": A}, {"id": None}]}), "nested.parquet")
pa.feather.write_feather(tb, "gap.feather")
places = gpd.GeoDataFrame(gaps, geometry=gpd.points_from_xy(df.k, df.k), crs="EPSG:4326")
places.to_file("gap.gpkg")
places.to_parquet("places.parquet")
# As another program would write it, with no word of pandas' types.
stored = pq.read_table("places.parquet")
pq.write_table(
    stored.replace_schema_metadata({"geo": stored.schema.metadata[b"geo"]}), "places.parquet"
)

db = duckdb.connect()
db.execute(f"create table t as select * from (values (1, {A}), (2, null), (3, {C})) v(k, id)")
# A driver that gives Decimals, as PostgreSQL's does for NUMERIC.
sqlite3.register_converter("digits", lambda cell: decimal.Decimal(cell.decode()))
amounts = sqlite3.connect(":memory:", detect_types=sqlite3.PARSE_DECLTYPES)
amounts.execute("create table amounts (amount digits text)")
amounts.executemany("insert into amounts values (?)", [["19.99"], [str(AMOUNT)], [str(A)]])
