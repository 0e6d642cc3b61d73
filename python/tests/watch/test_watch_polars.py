"""The watch on Polars. Each count is of rows that can be told from the data below."""

import pickle

import exactcmp as xc
import numpy as np
import polars as pl
import polars.testing
import pytest
from watch_cells import BIG, NEAR, outcome, summary, unset_hooks, watched

FRAME = pl.DataFrame(
    {
        "id": [BIG, BIG + 1, 3, None],
        "near": [NEAR, 1.0, float("nan"), 0.5],
        "small": [1, 2, 3, None],
        "group": [1, 1, 2, 2],
    }
)
NAMES = {"pl": pl, "c": pl.col, "xc": xc, "BIG": BIG, "NEAR": NEAR, "df": FRAME}
NAMES |= {"ids": FRAME["id"], "near": FRAME["near"], "sorted_ids": pl.Series([3, BIG, BIG + 1])}
NAMES |= {"np": np, "built_before": FRAME.lazy().cast(pl.Float64)}
# Later versions refuse to look for floats among integers.
MIXES_IN_IS_IN = pl.__version__.startswith("1.")


def rounded(operation, values=1):
    return [("rounded", operation, values)]


def wrong(operation, values=1):
    return [("miscompared", operation, values)]


def suspect(operation):
    return [("suspect_key", operation, 1)]


QUERIES = {
    "df.select(c('id').cast(pl.Float64))": rounded("cast"),
    "df.with_columns(x=c('id').cast(pl.Float32, strict=False) + 1).head(3)": rounded("cast", 2),
    "df.select([pl.all().cast(float)])": rounded("cast"),
    "df.cast({'id': pl.Float64})": rounded("cast"),
    "df.select(c('id').fill_null(0.5))": rounded("fill_null"),
    "df.select(pl.coalesce('id', 'near'))": rounded("coalesce"),
    "df.select(pl.coalesce(pl.lit(None), 'id', 'small', 'near'))": rounded("coalesce"),
    "pl.concat(iter([df, df.select(id='near')]), how='diagonal_relaxed')": rounded("concat"),
    "df.cast(pl.Float64).__copy__()": rounded("cast"),
    "df.fill_null(0.5)": rounded("fill_null"),
    "df.select(pl.when(c('group') == 1).then('id').otherwise(0.5))": rounded("when"),
    "df.select(pl.when(c('group') == 2).then(0.5).when(True).then('id'))": rounded("when"),
    "pl.concat([df.select('id'), df.select(id='near')], how='vertical_relaxed')": rounded("concat"),
    "pl.concat([df, df.select(id='near')], how='diagonal_relaxed')": rounded("concat"),
    "df.group_by('group').agg(c('id').cast(float).max()).sort('group')": rounded("cast"),
    "df.select(c('id').cast(float).max().over('group'))": rounded("cast"),
    "df.join(df, left_on=c('id').cast(float), right_on='near')": rounded("cast"),
    "df.pipe(lambda d: d.select(c('id').cast(float))).unique().sort('id')": rounded("cast"),
    "df.filter(c('id') == c('near'))": wrong("=="),
    "df.filter(c('id') != NEAR)": wrong("!="),
    "df.filter(c('near') < BIG)": wrong("<"),
    "df.filter(c('id').le(NEAR))": wrong("<="),
    "df.remove(c('id') > c('near'))": wrong(">"),
    "df.select(c('near') >= c('id'))": wrong(">="),
    "df.filter(id=NEAR)": wrong("=="),
    "df.filter(c('id').is_between(0, NEAR))": wrong("is_between"),
    "df.select(c('id').drop_nulls().sort().search_sorted(NEAR, 'right'))": [
        *wrong("search_sorted"),
        *suspect("search_sorted"),
    ],
    "df.select('group').unique().join(df, on='group').sort('id').cast(pl.Float64)": rounded("cast"),
    "df.sort('id').with_columns(small=c('id')).sort('id').select(c('small').cast(float))": rounded(
        "cast"
    ),
    "df.select('small').join(df.select('id'), left_on='small', right_on='id', how='full', "
    "coalesce=True).sort('small').cast(pl.Float64)": rounded("cast"),
    # Sound
    "df.join(df.filter(group=2), on='id', how='semi').cast(pl.Float64)": [],
    "df.select(c('small').cast(float), c('id').mean(), x=c('small').fill_null(0.5))": [],
    "df.filter(c('id') > 0.5, c('small') < c('near'), c('id') != BIG)": [],
    "df.filter(c('id') >= c('near'), c('id').is_between(NEAR, 1e30))": [],
    "df.select(pl.when(c('group') == 2).then('id').otherwise(0.5))": [],
    "df.select(pl.when(c('id') < 100).then(c('id').cast(float)))": [],
    "df.select(pl.when(c('group') == 2).then(c('id') == NEAR))": [],
    "df.select(c('near').fill_null(c('id')))": [],
    "df.filter(c('id') != BIG).select(c('id').cast(float))": [],
    "df.filter(xc.eq(c('id'), c('near')))": [],
    "df.select(pl.concat_list('small').list.eval(pl.element().cast(float) > 1))": [],
    # Not watched
    "df.select(c('id') + 0.5)": [],
    "df.select(c('id').cast(str).cast(float), x=c('id').eq_missing(NEAR))": [],
    "df.select(pl.concat_list('id').list.eval(pl.element().cast(float)))": [],
    "df.group_by('group').agg(c('id').min().cast(float)).sort('group')": [],
    "df.select(c('id').min().cast(float).over('group'))": [],
    "df.select(each.cast(float) for each in [c('id')])": [],
    "df.sql('select id::double from self')": [],
    "df.select('id').join_where(df.select('near'), c('id').cast(float) == c('near'))": [],
}


@pytest.mark.parametrize("code", QUERIES)
def test_queries(code):
    assert summary(code, NAMES) == QUERIES[code]
    for engine in ("in-memory", "streaming"):
        lazy = f"({code}).collect(engine={engine!r})"
        assert summary(lazy, NAMES | {"df": FRAME.lazy()}) == QUERIES[code]


VALUES = {
    "ids.cast(pl.Float64)": rounded("cast"),
    "ids.fill_null(0.5)": rounded("fill_null"),
    "ids.to_numpy()": rounded("to_numpy"),
    "df.drop_nulls().to_numpy()": rounded("to_numpy"),
    "df.to_numpy(structured=True)": rounded("to_numpy"),
    "ids.to_pandas()": rounded("to_pandas"),
    "df.to_pandas()": rounded("to_pandas"),
    "ids == near": wrong("=="),
    "df.select('id') == df.select(id='near')": wrong("=="),
    "ids != NEAR": wrong("!="),
    "near < BIG": wrong("<"),
    "ids.le(NEAR)": wrong("<="),
    "ids > near": wrong(">"),
    "NEAR >= ids": wrong("<="),
    "near >= ids": wrong(">="),
    "ids.is_between(NEAR, 1e30, closed='right')": wrong("is_between"),
    "sorted_ids.search_sorted(NEAR, 'right')": wrong("search_sorted") + suspect("search_sorted"),
    "sorted_ids.search_sorted(NEAR, 'left')": suspect("search_sorted"),
    "pl.testing.assert_frame_equal(df[:1, ['id']], df[:1].select(id='near'), "
    "check_dtypes=False, check_exact=True)": wrong("assert_frame_equal"),
    "pl.testing.assert_series_equal(ids[:1], near[:1].alias('id'), "
    "check_dtypes=False, check_exact=True)": wrong("assert_series_equal"),
    "pl.select(pl.lit(ids) == NEAR)": wrong("=="),
    "pl.union([df.select('id'), df.select(id='near')], how='vertical_relaxed').height": rounded(
        "concat"
    ),
    "np.asarray(ids)": rounded("asarray"),
    "pl.collect_all([df.lazy().cast(pl.Float64)])": rounded("cast"),
    # Sound
    "ids.drop_nulls().to_numpy(), df.to_pandas(use_pyarrow_extension_array=True)": [],
    "df.describe(), df.mean(), df['small'].to_numpy(), ids > 0.5": [],
    "df.lazy().cast(pl.Float64).explain()": [],
    "pl.Series(['a']) == 'a', df.select(c('id') == None)": [],
    # Not watched
    "pl.Series([0.5, BIG])": [],
    "ids.implode().cast(pl.List(pl.Float64))": [],
    "built_before.collect()": [],
    "pl.read_csv(f'id\\n0.5\\n{BIG}'.encode())": [],
    "pl.testing.assert_frame_equal(df[:1, ['id']].lazy(), df[:1].lazy().select(id='near'), "
    "check_dtypes=False, check_exact=True)": [],
}


@pytest.mark.parametrize("code", VALUES)
def test_values(code):
    assert summary(code, NAMES) == VALUES[code]


@pytest.mark.parametrize("code", ["ids.is_in([NEAR])", "df.filter(c('id').is_in([NEAR]))"])
def test_is_in(code):
    if MIXES_IN_IS_IN:
        assert summary(code, NAMES) == wrong("is_in") + suspect("is_in")
    else:
        assert outcome(code, NAMES)[0] is pl.exceptions.InvalidOperationError


def test_polars_itself_refuses_to_join_floats_with_integers():
    with xc.watch(), pytest.raises(pl.exceptions.SchemaError):
        FRAME.join(FRAME, left_on="id", right_on="near")


def test_a_lazy_finding_names_the_line_of_the_expression(tmp_path):
    with xc.watch() as findings:
        query = FRAME.lazy().with_columns(
            a=pl.col("id").cast(pl.Float64),
        )
        query = query.with_columns(b=pl.col("id").cast(pl.Float32))  # exactcmp: ignore
        assert findings == []
        query.sink_parquet(tmp_path / "out.parquet")
    (found,) = findings
    assert (found.source, found.column) == ('a=pl.col("id").cast(pl.Float64),', "id")
    assert found.example == f"{BIG} became {NEAR:.1f}"


def test_raising_comes_before_the_sink_writes(tmp_path):
    with pytest.raises(xc.RoundingError), xc.watch(errors="raise"):
        FRAME.lazy().cast(pl.Float64).sink_csv(tmp_path / "out.csv")
    assert list(tmp_path.iterdir()) == []


def test_a_function_of_the_users_is_not_called_again_and_the_report_says_so():
    calls = []
    names = NAMES | {"keep": lambda frame: calls.append(1) or frame}
    findings = watched("df.lazy().map_batches(keep).cast(pl.Float64).collect()", names)
    assert (len(calls), findings) == (2, [])
    assert "pipeline.py:1: its input is random or comes from Python code" in findings.unwatched


def test_plans_stay_the_same_and_the_hooks_are_undone():
    def state():
        query = FRAME.lazy().filter(pl.col("id") == NEAR)
        return query.explain(), pickle.dumps(query)

    owners = (pl, pl.Expr, pl.Series, pl.DataFrame, pl.LazyFrame, pl.testing)
    expected, members = state(), [dict(vars(owner)) for owner in owners]
    with xc.watch():
        assert state() == expected
    for owner, before in zip(owners, members, strict=True):
        assert all(vars(owner)[name] is member for name, member in before.items())


def test_every_hook_is_set():
    assert unset_hooks("polars") == []
