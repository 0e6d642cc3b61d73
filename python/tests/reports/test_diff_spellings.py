"""Each spelling of a duration, of bytes and of a nested value equals that value and no other."""

import csv
import json
import random
from datetime import date, datetime, time, timedelta
from uuid import UUID

import exactcmp as xc
import pandas as pd
import pyarrow as pa
import pytest


def as_csv(folder, cells):
    with (path := folder / "x.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("k", "v"), *enumerate(cells)])
    return path


def as_json(folder, values, name="x"):
    lines = (json.dumps({"k": k, "v": value}) + "\n" for k, value in enumerate(values))
    (path := folder / f"{name}.jsonl").write_text("".join(lines))
    return path


def equal_rows(text, values, dtype=None):
    table = pa.table({"k": range(len(values)), "v": pa.array(values, dtype)})
    return xc.diff(text, table)["columns"]["v"]["equal"]


def iso(span):
    hours, seconds = divmod(abs(span).seconds, 3600)
    clock = f"{hours}H{seconds // 60}M{seconds % 60}.{abs(span).microseconds:06}S"
    return f"{'-' * (span.days < 0)}P{abs(span).days}DT{clock}"


def hours_on_a_clock(span):
    minutes, seconds = divmod(abs(span) // timedelta(seconds=1), 60)
    clock = f"{minutes // 60}:{minutes % 60:02}:{seconds:02}.{abs(span).microseconds:06}"
    return "-" * (span.days < 0) + clock


DURATIONS = {
    "Python": str,
    "pandas": lambda span: str(pd.Timedelta(span)),
    "ISO 8601": iso,
    "hours": hours_on_a_clock,
    "count": lambda span: span // timedelta(microseconds=1),
}


@pytest.mark.parametrize("name", DURATIONS)
def test_durations(tmp_path, name):
    seed = random.Random(name)
    spans = [timedelta(microseconds=seed.randrange(-(10**12), 10**12)) for _ in range(40)]
    spans += [timedelta(0), timedelta(days=1), timedelta(days=-3), timedelta(seconds=-1)]
    text = as_csv(tmp_path, map(DURATIONS[name], spans))
    assert equal_rows(text, spans) == len(spans)
    assert equal_rows(text, [span + timedelta(microseconds=1) for span in spans]) == 0


def test_whole_days_need_no_clock(tmp_path):
    text = as_csv(tmp_path, ["3 days", "1 day", "-2 days", "P3D"])
    assert equal_rows(text, [timedelta(days) for days in (3, 1, -2, 3)]) == 4


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_a_count_is_in_the_columns_unit(tmp_path, unit):
    assert equal_rows(as_csv(tmp_path, [7, -90, 8]), [7, -90, 9], pa.duration(unit)) == 2


@pytest.mark.parametrize(("word", "value"), [("true", True), ("false", False)])
def test_booleans(tmp_path, word, value):
    text = as_csv(tmp_path, [word, word.upper(), word.title(), word[0], int(value)])
    assert (equal_rows(text, [value] * 5), equal_rows(text, [not value] * 5)) == (5, 0)


BLOBS = [b"\xff" + bytes([byte]) + b"z" for byte in range(256)] + [b"\xff'\"", b"\xff\\n"]
BYTES = {
    "Python": lambda folder: as_csv(folder, map(repr, BLOBS)),
    "DuckDB": lambda folder: as_csv(folder, ("".join(map("\\x{:02X}".format, it)) for it in BLOBS)),
    "hexadecimal": lambda folder: as_json(folder, map(bytes.hex, BLOBS)),
}


@pytest.mark.parametrize("name", BYTES)
def test_bytes(tmp_path, name):
    text = BYTES[name](tmp_path)
    assert equal_rows(text, BLOBS) == len(BLOBS)
    for others in BLOBS[1:] + BLOBS[:1], [it[:-1] for it in BLOBS], [it + b"z" for it in BLOBS]:
        assert equal_rows(text, others) == 0


def test_a_string_is_not_its_escapes_or_its_hexadecimal(tmp_path):
    assert equal_rows(as_json(tmp_path, ["6a6b", "\\x6a", "b'j'"]), ["jk", "j", "j"]) == 0


MAPS = {
    "object": dict,
    "pairs": list,
    "entries": lambda pairs: [{"key": key, "value": value} for key, value in pairs],
}


@pytest.mark.parametrize("name", MAPS)
@pytest.mark.parametrize(("a", "b"), [("a", "b"), ("1", "null"), (1, 2)])
def test_maps(tmp_path, name, a, b):
    dtype = pa.map_(pa.scalar(a).type, pa.string())
    maps = [[(a, "5"), (b, "x")], [(b, None)], [(a, "null")]]
    text = as_json(tmp_path, map(MAPS[name], maps))
    assert equal_rows(text, maps, dtype) == 3
    assert equal_rows(text, [[(a, "5"), (b, "y")], [(a, None)], [(a, None)]], dtype) == 0
    assert equal_rows(text, [[(a, "5")], [], None], dtype) == 0


def test_an_entry_of_another_shape_is_no_maps(tmp_path):
    text = as_json(tmp_path, [[["a", 1, 2]], [["a"]], [{"name": "a", "count": 1}], ["a", 1]])
    assert equal_rows(text, [[("a", 1)]] * 4, pa.map_(pa.string(), pa.int64())) == 0


LISTS = [
    None,
    [],
    [None],
    [[]],
    [[None]],
    [[1]],
    [[2]],
    [[1, 2]],
    [[2, 1]],
    [[1], [2]],
    [[1], None],
]
STRUCTS = [None, *({"a": a, "b": b} for a in (None, 1, 2) for b in (None, [], ["x"], ["None"]))]


@pytest.mark.parametrize("values", [LISTS, STRUCTS], ids=["lists", "structs"])
def test_every_pair_of_nested_values(tmp_path, values):
    left, right = zip(*((a, b) for a in values for b in values), strict=True)
    typed = [pa.table({"k": range(len(side)), "v": pa.array(side)}) for side in (left, right)]
    printed = as_csv(tmp_path, left)
    unequal = [k for k in range(len(left)) if left[k] != right[k]]
    for table in typed[0], as_json(tmp_path, left), printed:
        assert xc.differences(table, typed[1])["row"].to_pylist() == unequal


def test_every_pair_of_json_values(tmp_path):
    values = [*LISTS[1:], [1], {"a": 1}, {"b": 1}, {"a": 2}, {"a": [1]}, {"a": 1, "b": 1}]
    left, right = zip(*((a, b) for a in values for b in values), strict=True)
    # With other spaces, so that the text is not the same.
    lines = (json.dumps({"k": k, "v": v}, separators=(",", " :  ")) for k, v in enumerate(right))
    (path := tmp_path / "right.jsonl").write_text("\n".join(lines).replace("[", "[ "))
    listed = xc.differences(as_json(tmp_path, left), path)["row"].to_pylist()
    assert listed == [k for k in range(len(left)) if left[k] != right[k]]


def test_json_keys_pair_by_what_they_spell(tmp_path):
    same = [("7", 7), ("-8", -8), (1.5, 1.5), ("2.5", "2.5"), ("a", "a"), (True, True)]
    other = [("3.1", "3.10"), ("false", False), ("-0", 0), ("4.0", 4), ("b", "c")]
    for pairs, count in [
        *(([it], 1) for it in same),
        *(([it], 0) for it in other),
        (same + other, 6),
    ]:
        left, right = zip(*pairs, strict=True)
        files = as_json(tmp_path, left, "left"), as_json(tmp_path, right, "right")
        assert xc.diff(*files, "v")["rows_compared"] == count, pairs


def test_the_parts_of_a_key_do_not_run_together():
    # Each control character in turn, in case it is what marks the start of a part.
    marks = ["", *map(chr, range(8))]
    left = {"a": [f"x{mark}y" for mark in marks], "b": ["z"] * len(marks)}
    right = {"a": ["x"] * len(marks), "b": [f"y{mark}z" for mark in marks]}
    assert xc.diff(left, right, ["a", "b"])["rows_compared"] == 0


def test_times_of_day(tmp_path):
    times = [time(0), time(9, 5, 7), time(23, 59, 59, 500_000)]
    text = as_csv(tmp_path, (it.isoformat(timespec="microseconds") + "000" for it in times))
    assert equal_rows(text, times) == 3
    assert equal_rows(text, [it.replace(microsecond=1) for it in times]) == 0


def test_a_uuid_equals_its_text_in_a_typed_column():
    ids = [UUID(int=random.Random(at).getrandbits(128)) for at in range(3)]
    stored = {"v": pa.array([it.bytes for it in ids], pa.binary(16))}
    written = {"v": [str(ids[0]), str(ids[1]), str(ids[1])]}
    for sides in (stored, written), (written, stored):
        assert xc.diff(*sides)["columns"]["v"]["equal"] == 2


def test_only_a_maps_keys_may_be_quoted(tmp_path):
    for value, equal in (False, 1), ("false", 0):
        text = as_json(tmp_path, [{"true": value}])
        assert equal_rows(text, [[(True, False)]], pa.map_(pa.bool_(), pa.bool_())) == equal
    assert equal_rows(as_json(tmp_path, [["true"]]), [[True]]) == 0


def test_a_string_that_spells_a_list_is_no_list(tmp_path):
    files = as_json(tmp_path, ["[1]", [1]], "left"), as_json(tmp_path, [[1.0], "[1.0]"], "right")
    assert xc.diff(*files)["columns"]["v"]["different"] == 2


def test_dates_and_times_in_32_bits(tmp_path):
    text = as_csv(tmp_path, ["2024-02-29", "1960-01-02 00:00:00", "2024-02-29 00:00:01"])
    days = [date(2024, 2, 29), date(1960, 1, 2), date(2024, 2, 29)]
    assert [equal_rows(text, days, dtype) for dtype in (pa.date32(), pa.date64())] == [2, 2]
    assert equal_rows(as_csv(tmp_path, ["09:05:07"]), [time(9, 5, 7)], pa.time32("s")) == 1


def test_only_a_bare_none_is_a_null_list(tmp_path):
    for cell, equal in ("[None]", 1), ("['None']", 0), ("[Nope]", 0):
        assert (
            equal_rows(as_csv(tmp_path, [cell]), [[None]], pa.list_(pa.list_(pa.int8()))) == equal
        )


def test_the_fraction_of_a_second_counts(tmp_path):
    moments = [datetime(year, 3, 28, 9, 5, 7, 250_001) for year in (1960, 2024)]
    text = as_csv(tmp_path, moments)
    assert equal_rows(text, moments) == 2
    assert equal_rows(text, [it.replace(microsecond=250_000) for it in moments]) == 0


@pytest.mark.parametrize("sparse_side", ["left", "right"])
def test_a_mostly_empty_column_keeps_its_empty_strings_and_its_values(tmp_path, sparse_side):
    values = [""] * 400
    values[7], values[300] = "a", "b"
    # Every cell is quoted, so the empty ones are empty strings.
    (path := tmp_path / "x.csv").write_text(
        "k,v\n" + "".join(f'{k},"{value}"\n' for k, value in enumerate(values))
    )
    values[300], values[301] = "", "b"
    sides = [path, pa.table({"k": range(400), "v": values})]
    report = xc.diff(*(sides if sparse_side == "left" else sides[::-1]), on="k")
    assert report["columns"]["v"]["equal"] == 398


def test_two_json_strings_are_equal_only_as_text(tmp_path):
    left = as_json(tmp_path, ["1", "1", "1e3", "9007199254740993", 1], "left")
    right = as_json(tmp_path, ["1", "1.0", "1000", "9007199254740992", 1.0], "right")
    column = xc.diff(left, right)["columns"]["v"]
    assert (column["equal"], column["rounded"]) == (2, 0)
