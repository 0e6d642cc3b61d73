"""One-line losses and innocent lines, across a dozen libraries."""

from pathlib import Path

import exactcmp as xc
import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings("ignore")


def lines(name):
    return (Path(__file__).parent / "lines" / name).read_text().splitlines()


def findings_of(line, names):
    """As a statement, so that the result is never stored or returned."""
    with xc.watch() as findings:
        exec(compile(line, "job.py", "exec"), dict(names))
    return findings


@pytest.mark.parametrize("line", lines("loses.txt"))
def test_a_loss_is_found_at_its_line(line, pipeline):
    findings = findings_of(line, pipeline)
    assert {(found.file, found.line, found.kind) for found in findings} == {
        ("job.py", 1, "rounded")
    }


@pytest.mark.parametrize("line", lines("innocent.txt"))
def test_an_innocent_line_is_no_finding(line, pipeline):
    findings = findings_of(line, pipeline)
    assert findings == []
    assert [gap for gap in findings.unwatched if "would pass for its statistic" not in gap] == []


@pytest.mark.parametrize("seed", range(20))
def test_the_count_is_that_of_the_integers_that_changed(seed):
    random = np.random.default_rng(seed)
    start = int(random.choice([2**24, 2**53, -(2**53) - 500, 10**18, -(2**62)]))
    ids = start + random.integers(-300, 700, random.integers(1, 40_000))
    dtype = random.choice(["float32", "float64"])
    changed = sum(a != b for a, b in zip(ids.tolist(), ids.astype(dtype).tolist(), strict=True))
    with xc.watch() as findings:
        ids.astype(dtype)
    assert sum(found.values for found in findings) == changed


@pytest.mark.parametrize(
    "code", ["ids.astype(float)", "np.multiply(ids, 1.0, out=ids.copy(), casting='unsafe')"]
)
def test_one_damaged_row_among_ten_million(code):
    ids = np.arange(10_000_000)
    ids[7_654_321] = 2**53 + 1
    (found,) = findings_of(code, {"ids": ids, "np": np})
    assert found.values == 1
    assert found.example.startswith(f"{2**53 + 1} became {2**53}")


def test_each_column_is_named_with_its_own_count():
    frame = pd.DataFrame({"a": [2**53 + 1, 2**53 + 3], "b": [2**60 + 1, 5], "price": 0.5})
    for code in ("frame.to_numpy()", "frame.melt()", "list(frame.iterrows())"):
        findings = findings_of(code, {"frame": frame})
        assert [(found.column, found.values) for found in findings] == [("a", 2), ("b", 1)]


def test_a_loss_is_reported_once_and_not_where_its_floats_go():
    def convert(ids):
        return ids.astype(float)

    with xc.watch() as findings:
        frame = pd.DataFrame({"id": [2**53 + 1]})
        frame["x"] = frame["id"].pipe(convert)
        frame.sort_values("x").groupby("id").first()["x"].tolist()
    assert [found.source for found in findings] == ["return ids.astype(float)"]


def test_of_two_columns_with_the_same_ids_the_rounded_one_is_named():
    users = pd.DataFrame({"id": [2**53 + 1, 5], "k": [1, 2]})
    names = {"users": users, "bosses": pd.DataFrame({"k": [1], "boss": [2**53 + 1]})}
    assert [it.column for it in findings_of("users.merge(bosses, how='left')", names)] == ["boss"]
