"""However a diff by key finds them, a key's n-th rows on both sides are a pair."""

import csv
import json
import random
from collections import Counter, defaultdict

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from command_support import run_command

ROWS = 24_000
FEW = 150
ASCENDING = list(range(ROWS))
SCATTERED = random.Random(1).sample(ASCENDING, ROWS)
REPEATING = [key // 3 for key in SCATTERED]

# Each side's keys. With 1 MB, only a table of a few rows can be held.
ORDERS = {
    "in step": (ASCENDING, ASCENDING),
    "in step, with repeats": (REPEATING, REPEATING),
    "one side goes on": (ASCENDING, [*ASCENDING, 5, ROWS, ROWS]),
    "a row is missing": (ASCENDING, ASCENDING[:20_000] + ASCENDING[20_001:]),
    "early keys come back": ([*ASCENDING, 7, 7, 9], [*ASCENDING, 9, 7, -1]),
    "shuffled": (ASCENDING, SCATTERED),
    "shuffled, with repeats": (REPEATING, [key // 2 for key in ASCENDING]),
    "few on the left": (REPEATING[:FEW] * 2, [key // 2 for key in ASCENDING]),
    "few on the right": (ASCENDING, [*REPEATING[:FEW] * 2, -1, -1]),
}


def write(path, rows):
    table = pa.table(dict(zip(("k", "value", "name"), zip(*rows, strict=True), strict=True)))
    if path.suffix == ".csv":
        pyarrow.csv.write_csv(table, path)
    else:
        pq.write_table(table, path, row_group_size=5000)


def differences(sides):
    waiting = defaultdict(list)
    for row in reversed(sides[0]):
        waiting[row[0]].append(row)
    for key, *cells in sides[1]:
        if not waiting[key]:
            yield str(key), "", "only_right", "", ""
            continue
        for name, *pair in zip(("value", "name"), waiting[key].pop()[1:], cells, strict=True):
            if pair[0] != pair[1]:
                yield str(key), name, "different", *map(str, pair)
    yield from ((str(row[0]), "", "only_left", "", "") for rows in waiting.values() for row in rows)


@pytest.mark.parametrize("memory", ["1MB", "1GB"])
@pytest.mark.parametrize(("suffix", "spell"), [("parquet", int), ("csv", "key {}".format)])
@pytest.mark.parametrize("order", ORDERS)
def test_the_pairs_are_those_of_a_plain_loop(tmp_path, capfd, order, suffix, spell, memory):
    generator = random.Random(2)

    def row(key):
        return spell(key), key + (generator.random() < 0.01), f"é{key % 7}" * (1 + key % 13)

    sides = [list(map(row, keys)) for keys in ORDERS[order]]
    paths = [tmp_path / f"{name}.{suffix}" for name in ("left", "right")]
    for path, rows in zip(paths, sides, strict=True):
        write(path, rows)
    listed = tmp_path / "differences.csv"
    options = "--on", "k", "--json", "--memory", memory, "-o", listed
    run_command(["diff", *map(str, (*paths, *options))])
    report = json.loads(capfd.readouterr().out)

    expected = Counter(differences(sides))
    with listed.open(newline="", encoding="utf-8") as file:
        assert Counter(map(tuple, list(csv.reader(file))[1:])) == expected
    for name, keys in zip(("left", "right"), ORDERS[order], strict=True):
        extra = sum(count for found, count in expected.items() if found[2] == f"only_{name}")
        repeated = sum(count > 1 for count in Counter(keys).values())
        found = [report[name][it] for it in ("rows", "extra_rows", "duplicate_keys")]
        assert found == [len(keys), extra, repeated]


def test_a_held_column_may_change_its_type_from_batch_to_batch(tmp_path, capfd):
    kinds = ("{}", "{}.5", "", "1{:030}", "word {}")
    lines = [f"{key},{kinds[key // 30_000].format(key)}\n" for key in range(150_000)]
    paths = tmp_path / "left.csv", tmp_path / "right.csv"
    paths[0].write_text("k,value\n" + "".join(lines))
    lines[::1000] = (f"{key},-1\n" for key in range(0, len(lines), 1000))
    random.Random(3).shuffle(lines)
    paths[1].write_text("k,value\n" + "".join(lines))
    run_command(["diff", *map(str, paths), "--on", "k", "--json"])
    column = json.loads(capfd.readouterr().out)["columns"]["value"]
    assert [column[it] for it in ("equal", "different", "null_against_value")] == [149_850, 120, 30]
