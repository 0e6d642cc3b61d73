"""A table equals whatever a library faithfully writes of it, until any one cell changes."""

from random import Random

import exactcmp as xc
import pytest
from round_trip_tables import changed, changes_of, random_cells, to_arrow
from round_trip_writers import WRITERS

FINDINGS = ("rounded", "different", "null_against_value")

each_writer = pytest.mark.parametrize("name", WRITERS)


def written(writer, columns, folder, stem="table"):
    path = str(folder / f"{stem}{writer.suffix}")
    writer.write(columns, path)
    return path


def unequal_cells(report):
    counts = {
        name: sum(column[finding] for finding in FINDINGS)
        for name, column in report["columns"].items()
    }
    return {name: count for name, count in counts.items() if count}


@each_writer
@pytest.mark.parametrize("seed", range(2))
def test_a_file_equals_its_source(name, seed, tmp_path):
    writer, random = WRITERS[name], Random(f"{name} {seed}")
    columns = random_cells(random, writer.kinds())
    source, path = to_arrow(columns), written(writer, columns, tmp_path)
    shuffled = source.take(random.sample(range(len(source)), len(source)))
    for report in (xc.diff(source, path), xc.diff(path, shuffled, on="key")):
        assert unequal_cells(report) == {}
        assert report["ok"], str(report)
        assert report["columns"].keys() >= columns.keys() - {"key"}


@each_writer
def test_every_least_change_is_found_on_either_side(name, tmp_path):
    """Each round changes one cell of every column, and each column must report just that one."""
    writer, random = WRITERS[name], Random(name)
    columns = random_cells(random, writer.kinds())
    source, path = to_arrow(columns), written(writer, columns, tmp_path)
    changes = {kind: changes_of(kind) for kind in writer.kinds()}
    for turn in range(max(map(len, changes.values()))):
        edits = {
            kind: changed(random, columns[kind], own[turn])
            for kind, own in changes.items()
            if turn < len(own)
        }
        edited = columns | edits
        sides = (source, written(writer, edited, tmp_path, f"turn{turn}")), (path, to_arrow(edited))
        for (left, right), on in zip(sides, random.sample([None, "key"], 2), strict=True):
            assert unequal_cells(xc.diff(left, right, on)) == dict.fromkeys(edits, 1)


@each_writer
def test_one_changed_cell_spoils_the_verdict(name, tmp_path):
    writer, random = WRITERS[name], Random(name)
    kinds = random.sample([kind for kind in writer.kinds() if changes_of(kind)], 6)
    columns = random_cells(random, kinds)
    path = written(writer, columns, tmp_path)
    for kind in kinds:
        edit = changed(random, columns[kind], random.choice(changes_of(kind)))
        on = random.choice([None, "key"])
        assert not xc.diff(to_arrow(columns | {kind: edit}), path, on)["ok"], kind
