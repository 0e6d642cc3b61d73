"""The candidates of a damaged ID end just where the IDs that could have become it do."""

import json
import random
from decimal import Decimal

import exactcmp as xc
import pyarrow as pa
import pytest
from command_support import run_command
from damages import DAMAGES, some_ids

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def edges(damage, n):
    """The least and the greatest integer that become what `n` does, found by bisection."""
    found = []
    for outside in n // 2, n * 2:
        inside = n
        while abs(inside - outside) > 1:
            middle = (inside + outside) // 2
            inside, outside = (middle, outside) if damage(middle) == damage(n) else (inside, middle)
        found.append(inside)
    return found


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("name", "bits"), [("float64", 60), ("float64", 61), ("float32", 27)])
def test_a_floats_window_ends_at_its_ties(name, bits, sign):
    damage, seed = DAMAGES[name], random.Random(bits)
    floats = {2**bits, *(damage(seed.randrange(2**bits, 2 ** (bits + 1))) for _ in range(200))}
    # A float with few digits may have been cut too, and has a wider window.
    digits = {"float64": 16, "float32": 6}[name]
    floats = [x for x in floats if len(str(DAMAGES["shortest_digits"](x)).rstrip("0")) > digits - 1]
    ids = {edge + step for x in floats for edge in edges(damage, x) for step in (-1, 0, 1)}
    damaged = pa.table({"id": pa.array([float(sign * x) for x in floats], name)})
    found = xc.recover(damaged, {"id": [sign * n for n in ids]}, "id")
    become = [*map(damage, ids)]
    assert found["candidates"].to_pylist() == [become.count(x) for x in floats]


def cut(n, digits):
    return int(Decimal(f"{Decimal(n):.{digits - 1}e}"))


def reported(folder, capfd, damaged, intact):
    paths = [folder / "damaged.csv", folder / "intact.csv"]
    for path, ids in zip(paths, (damaged, intact), strict=True):
        path.write_text("id\n" + "".join(f"{n}\n" for n in ids))
    code = run_command(["recover", *map(str, paths), "--on", "id", "--json"])
    return code, json.loads(capfd.readouterr().out)


KINDS = {
    None: int,
    **DAMAGES,
    **{f"digits_{n}": lambda id, n=n: cut(id, n) for n in (7, 9, 12, 14, 16)},
}


@pytest.mark.parametrize("name", KINDS)
def test_the_command_names_the_damage_of_long_ids(tmp_path, capfd, name):
    ids = some_ids(100)
    code, report = reported(tmp_path, capfd, map(KINDS[name], ids), ids)
    assert (code, report["damage"], report["recovered"]) == (0, name, 100)


@pytest.mark.parametrize(
    ("name", "length"),
    [(None, 7), (None, 12), (None, 15), ("float32", 10), ("digits_6", 11), ("digits_6", 13)],
)
def test_the_command_names_the_damage_of_short_ids(tmp_path, capfd, name, length):
    step = 8 * 10 ** (length - 3)
    seed = random.Random(length)
    ids = [10 ** (length - 1) + at * step + seed.randrange(step // 2) for at in range(100)]
    code, report = reported(tmp_path, capfd, map(KINDS[name], ids), ids)
    assert (code, report["damage"], report["recovered"]) == (0, name, 100)


def test_the_command_counts_each_outcome(tmp_path, capfd):
    ids = some_ids(100)
    damaged = [*map(DAMAGES["float64"], ids)]
    intact = [*damaged, damaged[0] + 1, damaged[1] + 1]
    for rows, known, counts in [
        (damaged, intact, (98, 2, 0)),
        ([*damaged, 5, "NA", 7.5], ids, (100, 0, 3)),
    ]:
        code, report = reported(tmp_path, capfd, rows, known)
        assert (report["recovered"], report["ambiguous"], report["unmatched"]) == counts
        assert (code, report["rows"], report["doubtful"]) == (1, len(rows), 0)


@pytest.mark.parametrize(
    ("ids", "dtype"),
    [
        ([-(2**63), 2**63 - 1], pa.int64()),
        ([0, 2**63], pa.uint64()),
        ([5, 2**64 - 1], pa.uint64()),
        ([-1, 2**63], pa.decimal128(38, 0)),
        ([5, 2**64], pa.decimal128(38, 0)),
        ([-(2**63) - 1, 5], pa.decimal128(38, 0)),
    ],
)
def test_ids_from_text_get_the_first_type_that_holds_them(tmp_path, ids, dtype):
    (path := tmp_path / "ids.csv").write_text("id\n" + "".join(f"{n}\n" for n in ids))
    found = xc.recover(path, path, "id")["id_recovered"]
    assert (found.type, found.to_pylist()) == (dtype, ids)


@pytest.mark.parametrize(
    "dtype", [pa.int8(), pa.uint32(), pa.decimal128(20, 0), pa.string()], ids=str
)
def test_typed_ids_keep_their_type(dtype):
    intact = pa.array([5, 7]).cast(dtype)
    found = xc.recover(pa.table({"id": [5.0, 7.0]}), pa.table({"id": intact}), "id")
    assert found["id_recovered"].combine_chunks() == intact


@pytest.mark.parametrize(("name", "limit"), [("float32", 2**24), ("float64", 2**53)])
def test_intact_floats_count_up_to_where_they_skip_integers(name, limit):
    def recovered(n):
        intact = pa.table({"id": pa.array([float(n), float("nan"), None], name)})
        return xc.recover(pa.table({"id": [n]}), intact, "id")["id_recovered"].combine_chunks()

    assert recovered(limit - 1) == pa.array([limit - 1], pa.int64())
    with pytest.raises(ValueError):
        recovered(-limit)


@pytest.mark.parametrize(("length", "candidates"), [(15, 0), (16, 1)])
def test_a_round_id_is_taken_for_damaged_from_16_digits(length, candidates):
    round_id = 123456789012 * 10 ** (length - 12)
    found = xc.recover({"id": [round_id]}, {"id": [round_id + 1]}, "id")
    assert found["candidates"] == [candidates]


def test_ids_that_no_damage_leaves_have_only_themselves():
    ids = [n // 10 * 10 + last for n in some_ids(100) for last in (1, 3)]
    # These fit a float32 by chance.
    ids += [DAMAGES["float32"](n) + step for n in (123456789, 987654321) for step in (0, 1)]
    assert xc.recover({"id": ids}, {"id": ids}, "id")["id_recovered"] == ids


def test_ids_in_every_window_are_mended_only_from_a_copy():
    # Every float here is one ID's, so any number in the range would find a candidate.
    ids = [2**60 + 123_456_789 * 2**8 + 256 * at + 1 for at in range(2000)]

    def middle(rows, intact):
        return xc.recover({"id": [*map(float, rows)]}, {"id": intact}, "id")["id_recovered"][
            500:1500
        ]

    assert middle(ids, ids) == ids[500:1500]
    for rows in ids[:-1], [*ids[:-1], ids[0]], [*ids[:-1], 2**61 - 999]:
        assert middle(rows, ids).count(None) > 900


@pytest.mark.parametrize(("start", "name"), [(9 * 10**18, "float64"), (2 * 10**18, "digits_16")])
def test_floats_of_16_digits_were_cut_only_where_a_float_needs_17(tmp_path, capfd, start, name):
    ids = random.Random(0).sample(range(start, start + 10**17), 100)
    code, report = reported(tmp_path, capfd, (int(float(KINDS[name](n))) for n in ids), ids)
    assert (code, report["damage"], report["recovered"]) == (0, name, 100)


def test_the_command_notes_the_blank_rows_of_a_lone_column(tmp_path, capfd):
    (damaged := tmp_path / "damaged.csv").write_text('id\n1\n""\n2\n')
    (intact := tmp_path / "intact.csv").write_text("id\n1\n2\n")
    command = ["recover", str(damaged), str(intact), "--on", "id", "--json"]
    run_command(command)
    (note,) = json.loads(capfd.readouterr().out)["notes"]
    assert "skipped 1 blank row" in note
    run_command([*command, "--keep-blank-rows"])
    assert json.loads(capfd.readouterr().out)["rows"] == 3
