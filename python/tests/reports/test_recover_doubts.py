"""`recover` gives no wrong IDs, in simulations that know each row's true one."""

import itertools
import json
import random
import warnings
from decimal import Decimal

import exactcmp as xc
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from command_support import run
from damages import DAMAGES, some_ids

T = 1234567890123456789
ROWS = 4000
# About the width of each kind's window at T.
WIDTHS = {
    "float64": 256,
    "shortest_digits": 256,
    "digits_15": 2 * 10**4,
    "float32": 2**37,
    "digits_6": 2 * 10**13,
}


def scattered(seed, apart, start=T):
    return [start + step for step in seed.sample(range(int(ROWS * apart)), ROWS)]


def regular(_, apart):
    return [T + int(at * apart) for at in range(ROWS)]


def in_bursts(seed, size):
    """IDs that were issued together, far from any others."""
    starts = some_ids(ROWS // size, seed.random())
    return [start + at for start in starts for at in range(size)]


def outcome(ids, intact, kinds):
    """The numbers of right and of wrong IDs. The rows have each kind of damage in turn."""
    damaged = [DAMAGES.get(kind, int)(n) for n, kind in zip(ids, itertools.cycle(kinds))]
    tables = (pa.table({"id": pa.array(it, pa.int64())}) for it in (damaged, intact))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = xc.recover(*tables, "id").to_pydict()
    is_in_doubt = (None, 1) in zip(found["id_recovered"], found["candidates"], strict=True)
    assert is_in_doubt == any("neighbour" in str(it.message) for it in caught)
    mended = [x == n for x, n in zip(found["id_recovered"], ids, strict=True) if x is not None]
    return sum(mended), len(mended) - sum(mended)


def without(share, ids, seed):
    return [n for n in ids if seed.random() >= share]


@pytest.mark.parametrize("layout", [scattered, regular])
@pytest.mark.parametrize("kind", ["float64", "shortest_digits", "digits_15", "float32"])
def test_missing_ids_get_no_neighbours(kind, layout):
    seed = random.Random(kind)
    for widths, share in itertools.product([0.3, 1.2, 1.5, 10, 100], [0.02, 0.5, 0.95]):
        ids = layout(seed, widths * WIDTHS[kind])
        _, wrong = outcome(ids, without(share, ids, seed), [kind])
        assert wrong <= ROWS / 1000, (widths, share)


@pytest.mark.parametrize("apart", [64, 128, 150, 300])
def test_every_other_id_is_missing(apart):
    ids = regular(None, apart)
    assert outcome(ids, ids[::2], ["float64"])[1] == 0


@pytest.mark.parametrize("size", [2, 3, 10])
@pytest.mark.parametrize("step", [1, 7], ids=["all rows", "some rows"])
def test_ids_that_were_issued_together(size, step):
    seed = random.Random(size)
    ids = in_bursts(seed, size)
    assert outcome(ids[::step], without(0.5, ids, seed), ["float64"])[1] == 0


@pytest.mark.parametrize("size", [2, 3])
@pytest.mark.parametrize("share", [0.005, 0.02, 0.05, 0.1])
def test_a_few_missing_ids_that_all_leave_a_partner(size, share):
    for seed in map(random.Random, range(4)):
        ids = in_bursts(seed, size)
        for rows in ids, ids[::7]:
            assert outcome(rows, without(share, ids, seed), ["float64"])[1] <= len(rows) / 1000


@pytest.mark.parametrize("kind", ["float64", "digits_15"])
@pytest.mark.parametrize("widths", [1.2, 4, 12, 40, 120])
def test_every_other_scattered_id_is_missing(kind, widths):
    ids = sorted(scattered(random.Random(widths), widths * WIDTHS[kind]))
    assert outcome(ids, ids[::2], [kind])[1] <= ROWS / 1000


def test_every_other_id_is_missing_and_a_few_have_a_partner():
    ids = some_ids(ROWS)
    ids = sorted(ids + [n + 1 for n in ids[: ROWS // 20]])
    for rows in ids, without(0.3, ids, random.Random(0)):
        assert outcome(rows, ids[::2], ["float64"])[1] == 0


@pytest.mark.parametrize("keys", [100, 2000, 30_000])
@pytest.mark.parametrize("share", [0, 0.02, 0.5])
def test_a_foreign_key_that_repeats_is_mended(keys, share):
    seed = random.Random(keys)
    ids = some_ids(keys)
    rows, known = seed.choices(ids, k=ROWS), set(without(share, ids, seed))
    assert outcome(rows, [*known], ["float64"]) == (sum(n in known for n in rows), 0)


@pytest.mark.parametrize("kind", ["float64", "shortest_digits"])
@pytest.mark.parametrize("step", [260, 300, 500, 1000, 2000, 2500, 10**5, 10**6, 10**9])
@pytest.mark.parametrize("start", [1637916653712760007, 1637916653712760100, T])
def test_evenly_stepped_ids_on_a_complete_table(kind, step, start):
    ids = range(start, start + ROWS * step, step)
    right, wrong = outcome(ids, ids, [kind])
    # With these steps, one value in four or five looks cut by a spreadsheet.
    assert (right >= ROWS * (0.75 if step in (2000, 2500) else 0.89), wrong) == (True, 0)


@pytest.mark.parametrize("digits", [12, 14, 16])
def test_an_unusual_cut_among_floats_is_not_taken_for_a_step(digits):
    ids = some_ids(ROWS)
    cut = [int(Decimal(f"{Decimal(n):.{digits - 1}e}")) for n in ids[::2]]
    damaged = {"id": [*map(float, cut + ids[1::2])]}
    assert xc.recover(damaged, {"id": ids}, "id")["id_recovered"].count(None) <= ROWS / 100


@pytest.mark.parametrize("kinds", [*itertools.combinations([*WIDTHS, None], 2)], ids=str)
def test_two_kinds_of_damage(kinds):
    seed = random.Random(str(kinds))
    widths = sorted({WIDTHS.get(kind, 1) for kind in kinds})
    mixes = kinds, kinds[:1] * 49 + kinds[1:], kinds[:1] + kinds[1:] * 49
    for width, mix, share in itertools.product(widths, mixes, [0, 0.5]):
        ids = scattered(seed, 2 * width)
        _, wrong = outcome(ids, without(share, ids, seed), mix)
        assert wrong <= ROWS / 1000, (width, len(mix), share)
    ids = some_ids(ROWS // 10)
    right, wrong = outcome(ids, ids, kinds)
    assert (right > 0.95 * len(ids), wrong) == (True, 0)


@pytest.mark.parametrize("kinds", [["float32", None], ["digits_6", None], ["float32", "digits_6"]])
def test_short_ids_with_two_kinds_of_damage(kinds):
    seed = random.Random(0)
    for start, apart, share in itertools.product([123_456_789, 9_876_543_210], [1, 30], [0, 0.5]):
        ids = scattered(seed, apart, start)
        assert outcome(ids, without(share, ids, seed), kinds)[1] <= ROWS / 1000, (apart, share)


def test_doubt_stays_where_the_ids_are_crowded():
    seed = random.Random(0)
    sparse, dense = some_ids(ROWS), scattered(seed, 300, start=T // 2 * 3)
    known = without(0.5, sparse, seed)
    right, wrong = outcome(sparse + dense, known + without(0.5, dense, seed), ["float64"])
    assert (right, wrong) == (len(known), 0)


def test_a_complete_table_mends_every_id_that_is_alone_in_its_window():
    ids = scattered(random.Random(0), 300)
    floats = [*map(float, ids)]
    alone = [n for n in ids[:1000] if floats.count(float(n)) == 1]
    right, wrong = outcome(ids[:1000], ids, ["float64"])
    # A few have every window on one side filled.
    assert (right > 0.99 * len(alone), wrong) == (True, 0)


def test_one_row_cannot_show_that_a_crowded_table_is_complete():
    seed = random.Random(0)
    ids = scattered(seed, 300)[:100]
    intact = scattered(seed, 300)
    assert sum(outcome([n], intact, ["float64"])[1] for n in ids) == 0


def test_a_spreadsheets_id_beside_one_of_javascripts():
    damaged = {"id": [1637916653712760000, 1637916653712757500]}
    found = xc.recover(damaged, {"id": [1637916653712757539, 1637916653712760118]}, "id")
    assert (found["candidates"], found["id_recovered"]) == ([2, 1], [None, 1637916653712757539])


@pytest.mark.parametrize(
    ("intact", "candidates", "recovered"),
    [([20001701], 0, None), ([20001700], 1, 20001700), ([20001700, 20001701], 2, None)],
)
def test_a_short_round_id_is_no_evidence_of_damage(intact, candidates, recovered):
    found = xc.recover({"id": [20001700]}, {"id": intact}, "id")
    assert (found["candidates"], found["id_recovered"]) == ([candidates], [recovered])


@pytest.mark.parametrize("digits", [2, 3, 4, 5])
@pytest.mark.parametrize("rows", [1, 300])
def test_fewer_than_six_digits_with_a_unique_name(tmp_path, digits, rows):
    seed = random.Random(digits)
    ids = [905874659358453760, *seed.sample(range(7 * 10**17, 10**18), rows - 1)]
    cells = [f"{float(f'{Decimal(n):.{digits - 1}e}'):.11e}" for n in ids]
    short = seed.sample(range(10**8, 10**10), rows - 1)
    lines = (f"{cell},u{at}\n" for at, cell in enumerate(cells + short))
    (path := tmp_path / "tweets.csv").write_text("id,name\n" + "".join(lines))
    intact = {"id": ids + short, "name": [f"u{at}" for at in range(2 * rows - 1)]}
    assert xc.recover(path, intact, "id", also="name")["id_recovered"].to_pylist() == ids + short


def test_the_command_says_why_and_gives_the_same_under_any_budget(tmp_path):
    seed = random.Random(0)
    ids = some_ids(ROWS) + [
        n for at in range(1, 9) for n in scattered(seed, 300 * at, T + at * 10**9)
    ]
    files = tmp_path / "damaged.parquet", tmp_path / "intact.parquet"
    for path, column in zip(files, ([*map(float, ids)], without(0.01, ids, seed)), strict=True):
        pq.write_table(pa.table({"id": column}), path)
    results = []
    for memory in "1MB", "1GB":
        out = tmp_path / f"{memory}.parquet"
        done = run("recover", *files, "--on", "id", "--json", "--memory", memory, "-o", out)
        results.append((json.loads(done.stdout), pq.read_table(out).to_pydict()))
    assert results[0] == results[1]
    report, rows = results[0]
    left = list(zip(rows["id_recovered"], rows["candidates"], strict=True)).count((None, 1))
    assert report["doubtful"] == left > 0
    assert report["recovered"] == len(ids) - rows["id_recovered"].count(None) > 0
    (note,) = report["notes"]
    assert f"no candidate for {rows['candidates'].count(0):,} of {len(ids):,} rows" in note
    done = run("recover", *files, "--on", "id")
    assert f"{left:,} rows with one candidate, which may be" in done.stdout
    assert note in done.stderr
