"""Queries that never call Python: the row-wise functions as a plugin, and lazy joins."""

import math
import pickle
from collections import Counter
from decimal import Decimal
from random import Random

import exactcmp as xc
import key_oracle
import polars as pl
import pytest
from key_oracle import HOWS, NAN_RULES
from support import KINDS, POLARS_TYPES, P, near_tie_columns, run_python

X = pl.col("x")
each_engine = pytest.mark.parametrize("engine", ["in-memory", "streaming"])


def test_a_saved_plan_runs_with_no_python_of_ours(tmp_path):
    frame = pl.LazyFrame({"x": [P, P + 1], "text": [str(P + 1), " 7.0"]})
    query = xc.merge(frame, pl.LazyFrame({"y": [float(P)]}), left_on="x", right_on="y", how="left")
    query = query.sort("x").select(
        "y",
        hash=xc.hash(X),
        cast=xc.cast(X, "float64", errors="null"),
        wide=xc.cast(X, "int128"),
        isin=xc.isin(X, [float(P), 10**40, Decimal("0.5")]),
        parse=xc.parse(pl.col("text")),
        between=xc.between(X, 0.5, float(P)),
        isclose=xc.isclose(X, float(P), rel_tol=0),
    )
    query.serialize(tmp_path / "plan")
    expected = [
        (float(P), hash(P), float(P), P, True, P + 1, True, True),
        (None, hash(P + 1), None, P + 1, False, 7, False, False),
    ]
    run_python(f"""
import sys, polars as pl
assert pl.LazyFrame.deserialize({str(tmp_path / "plan")!r}).collect().rows() == {expected}
assert "exactcmp" not in sys.modules
""")


@each_engine
def test_each_set_of_a_query_stays_its_own(engine):
    ids = pl.int_range(P, P + 300_000, eager=True)
    shared = list(range(P, P + 1000))
    sets = {str(extra): [*shared, P + extra] for extra in range(1000, 1020)}
    masks = ids.to_frame("x").lazy().select(**{name: xc.isin(X, one) for name, one in sets.items()})
    for mask in masks.collect(engine=engine):
        assert ids.filter(mask).to_list() == sets[mask.name]


@each_engine
def test_parse_takes_any_text_and_names_a_bad_cell(engine):
    def parsed(cells, dtype, to=None):
        frame = pl.LazyFrame({"x": pl.Series(cells, dtype=dtype)})
        return frame.select(xc.parse(X, to)).collect(engine=engine)["x"].to_list()

    assert parsed([str(P + 1), None, ""], pl.Categorical) == [P + 1, None, None]
    assert parsed(["0.10", "1e2"], pl.String, "decimal(9, 2)") == [Decimal("0.1"), 100]
    assert parsed([], pl.String) == []
    with pytest.raises(pl.exceptions.ComputeError, match="twelve"):
        parsed(["1", "twelve"], pl.String)


@each_engine
def test_a_row_that_the_query_removes_fails_nothing(engine):
    frame, is_good = pl.LazyFrame({"g": [1, 1, 2], "x": ["1", "n/a", "3"]}), X != "n/a"
    sums = frame.group_by("g").agg(xc.parse(X.filter(is_good)).sum()).sort("g")
    assert sums.collect(engine=engine).rows() == [(1, 1), (2, 3)]
    kept = frame.filter(is_good).filter(xc.parse(X) > 1)
    assert kept.collect(engine=engine).rows() == [(2, "3")]


def test_an_object_column_is_refused_by_name():
    frame = pl.DataFrame({"x": pl.Series([2**70], dtype=pl.Object)})
    with pytest.raises(pl.exceptions.ComputeError, match="Object column"):
        frame.select(xc.hash(X))
    with pytest.raises(TypeError, match="Object column 'x'"):
        xc.merge(frame.lazy(), pl.LazyFrame({"x": [1.0]}), "x")


def test_a_type_that_polars_lacks_fails_before_the_query():
    for function in (xc.cast, xc.parse):
        with pytest.raises(TypeError, match="Polars has no type"):
            function(X, "bigint")


@pytest.mark.parametrize("nan", NAN_RULES)
@pytest.mark.parametrize("kind", ["list", "polars", "pyarrow_dictionary", "pyarrow_run_ends"])
def test_a_value_set_pickles(kind, nan):
    for type_name in KINDS[kind].types:
        a, b = near_tie_columns(Random(type_name), "mixed", type_name, rows=30)
        wanted = pickle.loads(pickle.dumps(xc.ValueSet(KINDS[kind].build(b, type_name), nan=nan)))
        assert xc.isin([*a, math.nan], wanted, nan=nan) == key_oracle.isin([*a, math.nan], b, nan)
    assert xc.isin([1], pickle.loads(pickle.dumps(xc.ValueSet([])))) == [False]


@each_engine
@pytest.mark.parametrize("how", HOWS)
def test_a_lazy_merge_pairs_equal_values(how, engine):
    random = Random(how + engine)
    for number, left_type in enumerate(POLARS_TYPES):
        types, nan = (left_type, random.choice(POLARS_TYPES)), NAN_RULES[number % 2]
        a, b = near_tie_columns(random, *types, rows=30)
        frames = [
            pl.DataFrame({"k": KINDS["polars"].build(values, name), "row": range(len(values))})
            for values, name in zip((a, b), types, strict=True)
        ]
        query = xc.merge(*(frame.lazy() for frame in frames), "k", how=how, nan=nan)
        joined, expected = query.collect(engine=engine), key_oracle.join([a], [b], how, nan)
        assert joined.schema == query.collect_schema() == xc.merge(*frames, "k", how=how).schema
        if how in ("semi", "anti"):
            assert sorted(joined["row"]) == [row for row, _ in expected]
        else:
            assert Counter(joined.select("row", "row_right").rows()) == Counter(expected)


def test_a_lazy_merge_reads_nothing_until_it_is_collected(tmp_path):
    schema = {"id": pl.Int64, "^kind$": pl.String}
    left = pl.scan_csv(tmp_path / "later.csv", schema=schema, glob=False)
    kinds = pl.Series(["a", "b"], dtype=pl.Categorical)
    right = pl.LazyFrame({"paid": [float(P)] * 2, "kind": kinds})
    query = xc.merge(left, right, left_on=["id", "^kind$"], right_on=["paid", "kind"])
    (tmp_path / "later.csv").write_text(f"id,^kind$\n{P},a\n{P + 1},a\n")
    assert query.collect().rows() == [(P, "a", float(P), "a")]


def test_a_lazy_merge_reports_rounded_keys():
    ids, floats = pl.LazyFrame({"id": [P, P + 1]}), pl.LazyFrame({"id": [float(P)]})
    joined, rounded = xc.merge(ids, floats, "id", report_rounded=True)
    assert joined.collect().rows() == [(P, float(P))]
    assert (rounded.pairs, rounded.left.collect().rows()) == (1, [(P + 1, 1)])


def test_the_watch_leaves_our_lazy_joins_and_expressions_alone():
    ids, floats = pl.DataFrame({"x": [P]}), pl.DataFrame({"x": [float(P)]})
    with xc.watch() as findings:
        xc.merge(ids.lazy(), floats.lazy(), "x").collect()
        ids.select(xc.isin(X, [float(P)]))
    assert (list(findings), findings.unwatched) == ([], [])
    with xc.watch() as findings:
        xc.merge(ids, floats, "x")
    assert [found.kind for found in findings] == ["suspect_key"]


def test_a_lazy_merge_refuses_bad_keys_at_once():
    frame = pl.LazyFrame({"id": [1], "text": ["1"]})
    with pytest.raises(TypeError, match=r"cannot join 'id'.*'text'"):
        xc.merge(frame, frame, left_on="id", right_on="text")
    with pytest.raises(ValueError, match="has no column 'ID'"):
        xc.merge(frame, frame, "ID")
