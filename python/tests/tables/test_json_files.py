"""JSON arrays of objects, and what they share with JSON Lines."""

import gzip
import json
import random
import subprocess
import sys

import exactcmp as xc
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import duckdb

TABLE = {"id": [2**53 + 1, 2, 3], "x": [0.5, None, -2.25], "s": ['}],"{', "é\\", "a\nb c"]}
ROWS = pa.table(TABLE).to_pylist()
PRETTY = json.dumps(ROWS, indent=2)


@pytest.fixture
def saved(tmp_path):
    def save(contents, name="t.json"):
        (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return tmp_path / name

    return save


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def run(*arguments, stdin=None):
    command = [sys.executable, "-m", "exactcmp", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, check=True).stdout


@pytest.mark.parametrize("name", ["t.json", "t"])
@pytest.mark.parametrize(
    "contents",
    [
        json.dumps(ROWS, separators=(",", ":"), ensure_ascii=False),
        PRETTY,
        " \n" + PRETTY.replace("\n", "\r\n") + "\r\n",
        PRETTY.encode("utf-8-sig"),
        PRETTY.encode("utf-16"),
        gzip.compress(PRETTY.encode(), mtime=0),
    ],
    ids=["compact", "pretty", "crlf", "bom", "utf-16", "gzip"],
)
def test_an_array_however_it_is_saved(saved, contents, name):
    assert xc.diff(TABLE, saved(contents, name))["ok"]
    assert not xc.diff(TABLE | {"id": [2**53, 2, 3]}, saved(contents, name))["ok"]


@pytest.mark.parametrize(
    "write",
    [
        lambda path: pd.DataFrame(TABLE).to_json(path, orient="records", indent=1),
        lambda path: pl.DataFrame(TABLE).write_json(path),
        lambda path: duckdb.from_arrow(pa.table(TABLE)).query("t", f"COPY t TO '{path}' (ARRAY)"),
    ],
)
def test_an_export_equals_its_source(tmp_path, write):
    write(tmp_path / "t.json")
    assert xc.diff(TABLE, tmp_path / "t.json")["ok"]


def test_a_long_array_has_the_cells_of_its_lines(saved):
    rng = random.Random(11)
    floats = [float("nan"), float("inf"), -float("inf"), 0.1]
    rows = [
        {
            "id": row,
            "s": "".join(rng.choices('"\\{}[], NaN', k=8)) * (40_000 if row == 900 else 20),
            "x": rng.choice(floats),
            "in": {"a": [rng.choice(floats), {"a": row}]},
        }
        for row in range(4000)
    ]
    array = saved(json.dumps(rows, indent=1).replace("\n", "\r\n"))
    report = xc.diff(array, saved(as_lines(rows), "t.jsonl"))
    assert report["ok"] and report["columns"]["in"]["equal"] == len(rows)
    assert as_lines(
        map(json.loads, run("filter", array, "id", "ge", "0", "--json").splitlines())
    ) == as_lines(rows)
    broken = array.read_bytes().replace(b'"id": 3999', b'"id": 39 99')
    line = broken[: broken.index(b"39 99")].count(b"\n") + 1
    with pytest.raises(ValueError, match=rf"line {line} \(object 4,000\)"):
        xc.audit(saved(broken))


def test_filter_keeps_an_array_an_array(saved, tmp_path):
    assert json.loads(run("filter", "-", "id", "gt", "2", stdin=PRETTY.encode())) == ROWS[::2]
    assert json.loads(run("filter", saved(PRETTY), "id", "lt", "0")) == []
    out = tmp_path / "out.json"
    run("filter", saved(PRETTY), "id", "gt", "0", "-o", out)
    assert json.loads(out.read_bytes()) == ROWS
    run("filter", saved("id\n1\n2\n", "t.csv"), "id", "gt", "0", "-o", out)
    assert out.read_text() == '{"id":1}\n{"id":2}\n'


def test_nested_float_words_stay_bare(saved):
    path = saved('{"id":1,"x":[NaN, -Infinity, "NaN"]}\n')
    assert run("filter", path, "id", "eq", "1", "-o", path.with_suffix(".csv"))
    assert path.with_suffix(".csv").read_text() == 'id,x\n1,"[NaN,-Infinity,""NaN""]"\n'


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ('[{"a":1},\n[2]]', "line 2 .* object 2 .* must be an object"),
        ('[{"a":1},\n]', "line 2 .* after a comma"),
        ('[{"a":1}\n{"a":2}]', "line 2 .* needs a comma"),
        ('[{"a":1}]\n[{"a":2}]', "line 2 .* after the end"),
        ('[{"a":1},\n{"a":2}', "array is not closed on line 2"),
        ('[{"a":1},\n{"a":"2', r"line 2 \(object 2\) is not closed"),
        ('[{"a":1,\n"b":NaN,\n"c":01}]', r"line 3 \(object 1\) is not valid JSON"),
        ('[{"a":1},{"a":1,"a":2}]', r'line 1 \(object 2\) has the key "a" twice'),
        ('{"a":1}\n{"a":null,"\\u0061":2}', 'line 2 has the key "a" twice'),
        ('{"a":[{"k":1,"b":{"k":2},"k":3}]}', 'line 1, key "a" .* the key "k" twice'),
        (b'{"a":"x"}\n{"a":"caf\xe9"}', "line 2 is not UTF-8"),
        (b'[{"a":1,\n"caf\xe9":2}]', r"line 2 \(object 1\) is not UTF-8"),
    ],
)
def test_bad_json_is_located(saved, contents, message):
    with pytest.raises(ValueError, match=message):
        xc.audit(saved(contents))


def test_sparse_keys_keep_their_rows(saved):
    rng = random.Random(11)
    rows = [{f"k{key}": row for key in rng.sample(range(300), 2)} for row in range(5000)]
    table = {f"k{key}": pa.array([row.get(f"k{key}") for row in rows]) for key in range(300)}
    assert xc.diff(pa.table(table), saved(as_lines(rows)))["ok"]
    rows[4000], rows[4001] = rows[4001], rows[4000]
    assert not xc.diff(pa.table(table), saved(as_lines(rows)))["ok"]
