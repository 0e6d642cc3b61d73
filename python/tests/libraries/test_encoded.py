"""Every function on every encoding of every kind of value, however it is chunked."""

import math
from collections import Counter
from decimal import Decimal
from itertools import accumulate, chain, groupby

import exactcmp as xc
import key_oracle
import oracle
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import P

HOWS = ("inner", "left", "right", "outer", "semi", "anti")


def of_type(dtype):
    return lambda cells: pa.array(cells, dtype)


def int128(cells):
    stored = [(cell or 0).to_bytes(16, "little", signed=True) for cell in cells]
    nulls = pa.array([cell is None for cell in cells], pa.bool_())
    return pa.StructArray.from_arrays([pa.array(stored, pa.binary(16))], ["int128"], mask=nulls)


def bigint(cells):
    signs = pa.array([oracle.sign(cell or 0) for cell in cells], pa.int8())
    digits = pa.array([abs(cell or 0).to_bytes(40, "little") for cell in cells], pa.large_binary())
    nulls = pa.array([cell is None for cell in cells], pa.bool_())
    names = ["bigint_v1_sign", "bigint_v1_digits"]
    return pa.StructArray.from_arrays([signs, digits], names, mask=nulls)


def dictionary(inner, index="int8", null_values=False):
    def build(cells):
        values = [cell for cell in dict.fromkeys(cells[::-1]) if null_values or cell is not None]
        places = {value: place for place, value in enumerate(values)}
        keys = pa.array([places.get(cell) for cell in cells], index)
        return pa.DictionaryArray.from_arrays(keys, inner(values))

    return build


def runs(inner, ends="int16"):
    def build(cells):
        groups = [(cell, len(list(group))) for cell, group in groupby(cells)]
        children = [
            pa.array(list(accumulate(length for _, length in groups)), ends),
            inner([cell for cell, _ in groups]),
        ]
        dtype = pa.run_end_encoded(children[0].type, children[1].type)
        return pa.Array.from_buffers(dtype, len(cells), [None], children=children)

    return build


def union(dense, wrap=lambda inner: inner, members=("int64", "float64")):
    def build(cells):
        ids = [int(isinstance(cell, float)) for cell in cells]
        pairs = list(zip(cells, ids, strict=True))
        children = [
            wrap(of_type(dtype))(
                [cell if at == member else None for cell, at in pairs if at == member or not dense]
            )
            for member, dtype in enumerate(members)
        ]
        if not dense:
            return pa.UnionArray.from_sparse(pa.array(ids, pa.int8()), children)
        counts = [iter(range(len(cells))) for _ in members]
        offsets = pa.array([next(counts[member]) for member in ids], pa.int32())
        return pa.UnionArray.from_dense(pa.array(ids, pa.int8()), offsets, children)

    return build


def mixed(n):
    return P + n if n % 2 else float(P + n)


# How to build an array, and the nth value. Values ascend.
NUMBERS = {
    "int64": (of_type(pa.int64()), lambda n: P + n),
    "float64": (of_type(pa.float64()), lambda n: float(P + 2 * n)),
    "decimal": (of_type(pa.decimal128(30, 1)), lambda n: P + Decimal(n) / 2),
    "int128": (int128, lambda n: 2**100 + n),
    "bigint": (bigint, lambda n: 2**300 + n),
    "null": (of_type(pa.null()), lambda n: None),
    "dense": (union(True), mixed),
    "sparse": (union(False), mixed),
    "one member": (union(True, members=["int64"]), lambda n: P + n),
    "dense of dictionaries": (union(True, dictionary), mixed),
    "sparse of runs": (union(False, runs), mixed),
}
STRINGS = {
    name: (of_type(dtype), lambda n: f"a key longer than a view, {n:03}")
    for name, dtype in (
        ("string", pa.string()),
        ("large", pa.large_string()),
        ("view", pa.string_view()),
    )
}
ENCODINGS = {
    "plain": lambda inner: inner,
    "null keys": dictionary,
    "null values": lambda inner: dictionary(inner, "uint8", null_values=True),
    "runs": runs,
    "runs of dictionary": lambda inner: runs(dictionary(inner), "int64"),
    "dictionary of runs": lambda inner: dictionary(runs(inner), null_values=True),
    "dictionary of dictionary": lambda inner: dictionary(dictionary(inner, null_values=True)),
    "runs of runs": lambda inner: runs(runs(inner, "int32")),
}


def chunkings(build, value):
    """The cells and the column, for each way to chunk. Nulls are at the ends."""
    parts = [
        [value(n) for n in range(start, start + 100) for _ in range(1 + (n % 7 == 0))]
        for start in (0, 100, 200)
    ]
    parts[0][:0], parts[2][len(parts[2]) :] = [None, None], [None]
    arrays, empty = [build(part) for part in parts], build([])
    yield list(chain(*parts)), pa.chunked_array([empty, arrays[0], empty, *arrays[1:]])
    slices = [arrays[0][start : start + 5] for start in range(1, 41, 5)]
    yield parts[0][1:41] + parts[2][90:], pa.chunked_array([*slices, arrays[2][90:]])
    yield parts[0][3:9], pa.chunked_array([arrays[0][3:9]])
    yield [None], pa.chunked_array([build([None])])
    yield [], pa.chunked_array([], empty.type)


def cases(values):
    params = [
        pytest.param(encode(build), value, id=f"{encoding}-{name}")
        for encoding, encode in ENCODINGS.items()
        for name, (build, value) in values.items()
    ]
    return pytest.mark.parametrize(("build", "value"), params)


def listed(column):
    if isinstance(getattr(column, "dtype", None), pd.ArrowDtype):
        return column.array.__arrow_array__().to_pylist()
    if isinstance(column, pd.Series):
        return [None if pd.isna(cell) else cell for cell in column.astype(object)]
    return column.to_list() if isinstance(column, pl.Series) else column.to_pylist()


def pairs_of(left, right, how):
    partners = {}
    for row, cell in enumerate(right):
        partners.setdefault(cell, []).append(row)
    partners.pop(None, None)
    inner = [(row, other) for row, cell in enumerate(left) for other in partners.get(cell, [])]
    alone = [(row, None) for row, cell in enumerate(left) if cell not in partners]
    met = {other for _, other in inner}
    others = [(None, row) for row in range(len(right)) if row not in met]
    semi = [(row, partners[cell][0]) for row, cell in enumerate(left) if cell in partners]
    kinds = (inner, inner + alone, inner + others, inner + alone + others, semi, alone)
    return Counter(kinds[HOWS.index(how)])


def check_rows(cells, column):
    floats = [float(cell or 0) for cell in cells]
    for name in ("eq", "ge", "compare", "classify", "eq_rounded"):
        answers = getattr(xc, name)(column, pa.array(floats, pa.float64()))
        assert listed(answers) == oracle.answers(name, cells, floats), name
    assert listed(xc.eq(column, column)) == oracle.answers("eq", cells, cells)
    assert listed(xc.lt(column, P + 7)) == oracle.answers("lt", cells, [P + 7] * len(cells))
    assert listed(xc.hash(column)) == key_oracle.hashes(cells)
    kept = [cell if cell is not None and float(cell) == cell else None for cell in cells]
    assert listed(xc.cast(column, "float64", errors="null")) == kept


def check_lookups(cells, column):
    present = [cell for cell in cells if cell is not None]
    wanted = [*present[::9], *map(float, present[::11]), 0, math.inf]
    assert listed(xc.isin(column, wanted)) == key_oracle.isin(cells, wanted, "ieee")
    for values in (column, xc.ValueSet(column)):
        assert xc.isin(wanted, values) == [cell in set(present) for cell in wanted]
    first = cells.index(present[0]) if present else 0
    places = [first + sum(cell < value for cell in present) for value in wanted]
    assert listed(xc.searchsorted(column, wanted)) == places
    ascending = sorted(wanted)
    places = key_oracle.searchsorted(ascending, cells, "right")
    assert xc.searchsorted(ascending, column, "right") == places


def check_joins(cells, column, other_cells, other, hows=("outer",)):
    for how in hows:
        rows = map(listed, xc.join_indices(column, other, how=how))
        assert Counter(zip(*rows, strict=True)) == pairs_of(cells, other_cells, how), how
    rows = map(listed, xc.join_indices([column, column], [other, other]))
    assert Counter(zip(*rows, strict=True)) == pairs_of(cells, other_cells, "inner")


def check_merge(cells, column, other_cells, other):
    left, right = (pa.table({"key": key, "row": pa.arange(0, len(key))}) for key in (column, other))
    joined, _ = xc.merge(left, right, on="key", how="outer", report_rounded=True)
    joined.validate(full=True)
    rows = listed(joined["row"]), listed(joined["row_right"])
    assert Counter(zip(*rows, strict=True)) == pairs_of(cells, other_cells, "outer")
    sides = zip(("key", "key_right"), (column, other), (cells, other_cells), rows, strict=True)
    for name, source, own, picked in sides:
        # Wide integers list as their structs. pyarrow 21 lists a sliced sparse union wrongly.
        pairs = zip(listed(source), own, strict=True)
        stored = [parts if isinstance(parts, dict) else cell for parts, cell in pairs]
        assert joined[name].type == source.type
        assert listed(joined[name]) == [None if row is None else stored[row] for row in picked]


def check_diff(cells, column, spare):
    rows = list(range(len(cells)))
    ours = {"row": rows, "value": column}
    for on in (None, "row", ["value", "row"]):
        assert xc.diff(ours, {"row": rows, "value": cells}, on)["ok"], on
    if cells:
        for on in (None, "row"):
            report = xc.diff({"row": rows, "value": [*cells[:-1], spare]}, ours, on)
            assert not report["ok"]
            counts = report["columns"]["value"]
            assert counts["different"] + counts["null_against_value"] == 1


def check_audit(cells, table):
    exact = [cell for cell in cells if isinstance(cell, int | Decimal)]
    if exact:
        report = xc.audit(table)["columns"]["value"]
        assert report["null"] == cells.count(None)
        assert report["exact_values"] == len(exact)
        assert report["changed_by_float64"] == sum(float(cell) != cell for cell in exact)
    else:
        report = xc.audit(table)["columns"].get("value", {"floats": 0})
        assert report["floats"] == len(cells) - cells.count(None)


def as_floats(cells):
    floats = [float(cell) for cell in cells[::50] if cell is not None] + [None, 0.5]
    return floats, pa.chunked_array([floats], pa.float64())


@cases(NUMBERS)
def test_numbers(build, value):
    for cells, column in chunkings(build, value):
        check_rows(cells, column)
        check_lookups(cells, column)
        check_joins(cells, column, *as_floats(cells), HOWS)
        check_joins(cells, column, cells, column)
        check_diff(cells, column, 12345)
        check_audit(cells, pa.table({"value": column}))


@cases(NUMBERS)
def test_merges(build, value):
    for cells, column in chunkings(build, value):
        check_merge(cells, column, *as_floats(cells))


@cases(NUMBERS)
def test_scalars(build, value):
    cells = [value(n) for n in range(4)]
    if cells[0] is not None:
        scalar = build(cells)[3]
        assert xc.eq(cells, scalar) == [False, False, False, True]
        assert xc.explain(scalar, cells[2])["verdict"] == "greater"


@cases(STRINGS)
def test_strings(build, value):
    other_cells = [value(1), value(1), None, value(299), "other"]
    other = pa.chunked_array([other_cells])
    for cells, column in chunkings(build, value):
        for partner in ((other_cells, other), (cells, column)):
            check_joins(cells, column, *partner)
            check_merge(cells, column, *partner)
        check_diff(cells, column, "spare")


@pytest.mark.parametrize("name", ["int64", "string"])
def test_short_run_ends_over_many_rows(name):
    inner, value = (NUMBERS | STRINGS)[name]
    parts = [[value(n)] * 11_000 + [value(n + 1)] for n in (0, 2, 4)]
    cells, column = list(chain(*parts)), pa.chunked_array(map(runs(inner), parts))
    other_cells = [value(2), value(5), value(6)]
    other = pa.chunked_array([inner(other_cells)])
    rows = map(listed, xc.join_indices(column, other))
    assert Counter(zip(*rows, strict=True)) == pairs_of(cells, other_cells, "inner")
    check_merge(cells, column, other_cells, other)
    table = pa.table({"row": range(len(cells)), "value": column})
    assert xc.diff(table, table.set_column(1, "value", inner(cells)), "row")["ok"]
    if name == "int64":
        assert xc.isin(other_cells, xc.ValueSet(column)) == [True, True, False]
        assert listed(xc.searchsorted(column, other_cells)) == [11_001, 33_002, 33_003]


def test_a_set_keeps_its_own_copy_of_a_dictionary():
    memory = bytearray((7).to_bytes(8, "little"))
    values = pa.Array.from_buffers(pa.int64(), 1, [None, pa.py_buffer(memory)])
    wanted = xc.ValueSet(pa.DictionaryArray.from_arrays([0], values))
    memory[0] = 8
    assert xc.isin([7, 8], wanted) == [True, False]


def test_a_slice_is_refused_only_for_its_own_malformed_rows():
    signs, digits = pa.array([1, 5, 1], pa.int8()), pa.array([b"\1"] * 3, pa.large_binary())
    values = pa.StructArray.from_arrays([signs, digits], ["bigint_v1_sign", "bigint_v1_digits"])
    column = pa.DictionaryArray.from_arrays([0, 1, 2], values)
    assert listed(xc.eq(column[2:], 1)) == [True]
    with pytest.raises(ValueError, match="row 1 has sign 5"):
        xc.eq(column[1:], 1)


def check_frames(frame, cells, column, other_cells, other):
    check_joins(cells, column, other_cells, other)
    left, right = (frame({"key": key, "row": range(len(key))}) for key in (column, other))
    joined, _ = xc.merge(left, right, on="key", how="outer", report_rounded=True)
    rows = listed(joined["row"]), listed(joined["row_right"])
    assert Counter(zip(*rows, strict=True)) == pairs_of(cells, other_cells, "outer")
    assert joined["key"].dtype == column.dtype
    assert listed(joined["key"]) == [None if row is None else cells[row] for row in rows[0]]


@pytest.mark.parametrize("name", ["int64", "float64", "decimal", "bigint", "dense", "string"])
def test_pandas_categoricals(name):
    value = (NUMBERS | STRINGS)[name][1]
    cells = [None, *(value(n // 2) for n in range(3, 400))]
    categories = [value(n) for n in reversed(range(210))]
    categories = pd.Index(categories, dtype=name if "64" in name else object)
    codes = [-1, *(209 - n // 2 for n in range(3, 400))]
    column = pd.Series(pd.Categorical.from_codes(codes, categories))
    other_cells = [value(5), None, value(300)]
    other = pd.Series(other_cells, dtype=object)
    for partner in ((other_cells, other), (cells, column)):
        check_frames(pd.DataFrame, cells, column, *partner)
    check_diff(cells, column, value(300))
    if name != "string":
        check_rows(cells, column)
        check_lookups(cells, column)
        check_audit(cells, {"value": column})


@pytest.mark.parametrize("name", ["int64", "string"])
@pytest.mark.parametrize("encoding", ["null keys", "null values", "runs"])
def test_pandas_over_arrow(name, encoding):
    inner, value = (NUMBERS | STRINGS)[name]
    cells, column = next(chunkings(ENCODINGS[encoding](inner), value))
    column = pd.Series(pd.arrays.ArrowExtensionArray(column))
    other_cells = [value(5), None, value(300)]
    other = pd.Series(pd.arrays.ArrowExtensionArray(inner(other_cells)))
    check_frames(pd.DataFrame, cells, column, other_cells, other)
    check_diff(cells, column, value(300))
    if name != "string":
        check_rows(cells, column)
        check_lookups(cells, column)


@pytest.mark.parametrize("dtype", [pl.Categorical, pl.Enum([f"k{n}" for n in range(300)])])
def test_polars_categoricals(dtype):
    parts = [[None, *(f"k{n}" for n in range(start, start + 100))] for start in (200, 0, 100)]
    column = pl.concat([pl.Series(part, dtype=dtype) for part in parts], rechunk=False)[2:]
    cells, other_cells = list(chain(*parts))[2:], ["k5", None, "other"]
    for other_dtype in (pl.String, pl.Categorical, pl.Enum(["other", "k5"])):
        check_frames(
            pl.DataFrame, cells, column, other_cells, pl.Series(other_cells, dtype=other_dtype)
        )
    check_frames(pl.DataFrame, cells, column, cells, column)
    check_diff(cells, column, "spare")
