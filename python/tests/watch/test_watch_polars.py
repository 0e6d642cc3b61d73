"""The watch on Polars. Each count is of rows that can be told from the data below."""

import contextlib
import gc
import os
import pickle
import weakref

import exactcmp as xc
import numpy as np
import polars as pl
import polars.testing
import pytest
from support import run_python
from watch_cells import BIG, NEAR, outcome, summary, watched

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
NAMES |= {"np": np}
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
    "df.select(c('id').eq_missing(NEAR))": wrong("=="),
    "df.head(1).filter(c('id') - 1 == NEAR)": suspect("=="),
    "df.with_columns(c('small').cast(str).str.len_chars()).filter(c('id') > NEAR)": wrong(">"),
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
    "df.select(c('small').rank('random', seed=1), c('small').cast(float).alias('x'))": [],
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
    "df.drop('near').to_pandas()": rounded("to_pandas"),
    "ids == near": wrong("=="),
    "df.select('id') == df.select(id='near')": wrong("=="),
    "ids != NEAR": wrong("!="),
    "near < BIG": wrong("<"),
    "ids.le(NEAR)": wrong("<="),
    "ids > near": wrong(">"),
    "NEAR >= ids": wrong(">="),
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


def test_a_silenced_line_is_not_reported_where_the_query_runs():
    with xc.watch() as findings:
        floats = pl.col("id").cast(pl.Float64)  # exactcmp: ignore
        FRAME.lazy().select(floats).collect()
        FRAME.select(floats)
    assert findings == []


def test_the_same_expression_on_two_lines_is_reported_at_the_one_that_ran():
    with xc.watch() as findings:
        used = pl.col("id") == NEAR
        _ = pl.col("id") == NEAR
        FRAME.filter(~used)
    assert [found.source for found in findings] == ['used = pl.col("id") == NEAR']


def test_an_expression_from_before_the_watch_is_reported_where_it_is_used():
    assert summary("df.filter(old)", NAMES | {"old": pl.col("id") == NEAR}) == wrong("==")


STEPS = [
    "lazy.map_batches(keep)",
    "lazy.pipe_with_schema(keep)",
    "lazy.group_by('group', maintain_order=True).map_groups(keep, df.schema)",
    "pl.defer(lambda: keep(df), schema=df.schema)",
    "lazy.with_columns(pl.reduce(keep, ['id', 'small']))",
    "lazy.with_columns(pl.fold(c('id'), keep, ['small']))",
    "lazy.with_columns(c('id').map_batches(keep))",
    "lazy.with_columns(c('id').map_elements(keep, return_dtype=pl.Int64))",
    "lazy.with_columns(c('id').name.map(keep))",
    "lazy.filter(c('group').rolling_map(lambda s: keep(s).sum(), 1) > 0)",
    "lazy.sort(c('group').rank('random'))",
    "lazy.with_columns(c('id').shuffle())",
    "lazy.with_columns(pl.concat_list('id').list.sample(1).list.first())",
]


@pytest.mark.parametrize("step", STEPS)
def test_callbacks_and_random_steps_are_not_run_again(step):
    def run():
        calls = []
        names = NAMES | {"lazy": FRAME.lazy(), "keep": lambda it, *_: calls.append(1) or it}
        pl.set_random_seed(1)
        result = outcome(f"{step}.filter(c('id') != c('near')).collect()", names)
        return result, len(calls), pl.int_range(99, eager=True).shuffle().to_list()

    expected = run()
    with xc.watch() as findings:
        assert run() == expected
    assert expected[0][0] is pl.DataFrame
    assert findings == []
    assert [gap.endswith("was not run again") for gap in findings.unwatched] == [True]


def test_a_callback_in_an_eager_expression_is_not_called_again():
    calls = []
    names = NAMES | {"keep": lambda a, b: calls.append(1) or a}
    findings = watched("df.filter(pl.reduce(keep, ['id', 'small']) == NEAR)", names)
    assert (len(calls), findings, len(findings.unwatched)) == (2, [], 1)


def test_a_file_is_read_again_but_an_open_one_is_not(tmp_path):
    FRAME.write_parquet(path := tmp_path / "Two words (NEW).parquet")
    code = "pl.scan_parquet(source).filter(c('id') == NEAR).collect()"
    assert summary(code, NAMES | {"source": os.fspath(path)}) == wrong("==")
    with open(path, "rb") as file:
        findings = watched(code, NAMES | {"source": file})
    assert (findings, len(findings.unwatched)) == ([], 1)


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("pl.concat(iter([df.lazy().filter(id=NEAR)])).collect()", "miscompared"),
        ("pl.concat(iter([df, df.select(id='near')]), how='diagonal_relaxed')", "rounded"),
        ("pl.concat(map(pl.DataFrame.lazy, pair), how='vertical_relaxed').collect()", "rounded"),
        ("pl.concat((it.lazy() for it in pair), how='vertical_relaxed').collect()", "rounded"),
    ],
)
def test_the_frames_that_concat_draws_from_an_iterator_are_checked(code, kind):
    findings = watched(code.replace("pair", "[df.select('id'), df.select(id='near')]"), NAMES)
    assert ([it.kind for it in findings], findings.unwatched) == ([kind], [])


@pytest.mark.parametrize("is_whole_plan", [False, True])
def test_a_callback_from_before_the_watch_is_not_asked_for_its_type(is_whole_plan):
    def run(watch):
        calls = []
        step = pl.col("id").map_batches(lambda column: calls.append(1) or column)
        plan = pl.LazyFrame({"id": [BIG], "near": [float(BIG)]})
        plan = plan.with_columns(step) if is_whole_plan else plan
        with watch:
            plan = plan if is_whole_plan else plan.with_columns(step)
            plan.filter(pl.col("id") == pl.col("near")).collect()
        return len(calls)

    assert run(xc.watch()) == run(contextlib.nullcontext())


def test_an_iterator_of_expressions_is_left_to_polars_and_the_report_says_so():
    code = "df.filter(each == NEAR for each in [c('id')])"
    assert "used up an iterator" in watched(code, NAMES).unwatched[0]


@pytest.mark.parametrize(
    ("code", "advice", "mended"),
    [
        ("c('id').cast(float)", "keep the integers", "c('id')"),
        ("c('id').fill_null(0.5)", "column's own type", "c('id').fill_null(0)"),
        ("pl.coalesce('id', 'near')", "an integer type", "pl.coalesce('id', 'small')"),
        (
            "pl.when(True).then('id').otherwise(0.5)",
            "None",
            "pl.when(True).then('id').otherwise(None)",
        ),
    ],
)
def test_the_advice_on_a_conversion_works(code, advice, mended):
    (found,) = watched(f"df.lazy().select({code}).collect()", NAMES)
    assert advice in found.fix
    assert summary(mended := f"df.lazy().select({mended}).collect()", NAMES) == []
    assert eval(mended, dict(NAMES))["id"][:3].to_list() == [BIG, BIG + 1, 3]


def test_the_advice_on_concat_works():
    parts = "[df[:1, ['id']], df[1:2].select(id='near')]"
    (found,) = watched(f"pl.concat({parts}, how='vertical_relaxed')", NAMES)
    assert "xc.concat(frames)" in found.fix
    assert summary(f"xc.concat({parts})", NAMES) == []
    assert eval(f"xc.concat({parts})", dict(NAMES))["id"].to_list() == [BIG, 1]


def test_plans_stay_the_same_and_nothing_is_kept_alive():
    def state():
        query = FRAME.lazy().filter(pl.col("id") == NEAR)
        return query.explain(), pickle.dumps(query), sorted(vars(query))

    expected = state()
    with xc.watch():
        assert state() == expected
        first = FRAME.lazy().sort("id")
        second, reference = first.cast(pl.Float64), weakref.ref(first)
        del first
        gc.collect()
        assert (reference(), type(second)) == (None, pl.LazyFrame)


def test_without_numpy_a_comparison_at_risk_is_a_gap():
    script = """
        import sys
        sys.modules["numpy"] = None
        import exactcmp as xc, polars as pl

        frame = pl.DataFrame({"id": [2**53 + 1], "price": [0.5]})
        with xc.watch() as findings:
            frame.filter(pl.col("id") > pl.col("price"))["id"] > frame["price"]
            frame.lazy().select(pl.col("id").cast(float) > 0).collect()
            frame["id"] == 2.0**53
        print([found.kind for found in findings], ["NumPy" in gap for gap in findings.unwatched])
    """
    assert run_python(script) == "['rounded'] [True]"
