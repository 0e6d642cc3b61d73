"""Cases that other tools' users reported, and real data with known answers."""

from collections import Counter
from decimal import Decimal

import exactcmp as xc
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pytest
from support import KINDS, P, shared_data, to_list

REPORTS = {
    "numpy-9733": (xc.eq, "int64", [10**16 + 1], 1e16, [False]),
    "numpy-32071": (xc.eq, "int64", [P + 1], np.array([float(P)]), [False]),
    "cudf-12072": (xc.eq, "int64", [2**63 - 10], 2**63 - 1, [False]),
    "polars-11736": (xc.lt, "int64", [1, 1, 2, 2], 1.5, [True, True, False, False]),
    "arrow-36719": (xc.gt, "int64", [1700000000], pa.scalar(1.5, pa.float32()), [True]),
    "datafusion-11252": (xc.gt, "int64", [1], 1e100, [False]),
    "cupy-8709": (xc.lt, "float64", [1.0], 10**1024, [True]),
    "datafusion-14272": (xc.eq, "decimal128", [Decimal(1)], 1e99, [False]),
}


@pytest.mark.parametrize("report", REPORTS)
def test_reported_cases_in_every_kind(report):
    function, type_name, values, other, expected = REPORTS[report]
    for name, kind in KINDS.items():
        if type_name in kind.types:
            assert to_list(function(kind.build(values, type_name), other)) == expected, name


READERS = {
    "pandas": pd.read_csv,
    "polars": lambda path: pl.read_csv(path, schema_overrides={"specobjid": pl.UInt64}),
    "pyarrow": lambda path: pa.csv.read_csv(
        path,
        read_options=pa.csv.ReadOptions(block_size=100_000),
        convert_options=pa.csv.ConvertOptions(column_types={"specobjid": pa.uint64()}),
    ),
}


@pytest.mark.parametrize("library", READERS)
def test_sky_survey_ids_against_their_damaged_copies(library):
    table = READERS[library](shared_data("sdss_dr14_ids_paired.csv"))

    def counts(function, name):
        return Counter(to_list(function(table[name], table[f"{name}_15d"])))

    assert counts(xc.compare, "objid") == {-1: 5130, 1: 4870}
    assert counts(xc.classify, "objid") == {"equal_exponent": 10_000}
    assert counts(xc.eq_rounded, "objid") == {True: 240, False: 9760}
    assert counts(xc.compare, "specobjid") == {-1: 4633, 0: 668, 1: 4699}
