"""Libraries that have dropped the private attributes which we use."""

import exactcmp as xc
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from support import P


@pytest.mark.parametrize(("dtype", "first"), [("Int64", P + 1), ("Float64", P + 2.0)])
def test_pandas_without_its_private_buffers(dtype, first):
    whole = pd.array([first, None, P], dtype)

    class PublicOnly(type(whole)):
        dtype = whole.dtype
        to_numpy, isna = whole.to_numpy, whole.isna

    assert xc.gt(object.__new__(PublicOnly), float(P)).tolist() == [True, pd.NA, False]


def test_pyarrow_without_its_private_call(monkeypatch):
    schema = pa.schema({"id": pa.int64(), "x": pa.float64()})
    monkeypatch.setattr(pc, "Expression", type("Expression", (), {"_field": pc.Expression._field}))
    assert "id > 1" in str(xc.predicate(schema, "id", ">", 1.5))
    with pytest.raises(ImportError, match=r"Expression\._call.*filter with a mask"):
        xc.predicate(schema, "x", ">", 1)
