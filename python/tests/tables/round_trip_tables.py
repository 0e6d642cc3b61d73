"""Random columns of every type, and the least changes to a cell of each."""

import math
import struct
import uuid
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pyarrow as pa

ROWS = 24
# In the order in which their folders sort, so that rows keep their positions.
PARTS = ("01", "02", "NA")


class Kind(NamedTuple):
    # None for the integers that Arrow has no type for.
    dtype: pa.DataType | None
    draw: Callable
    # Each gives a cell's nearest neighbour in some respect.
    changes: tuple
    # Values that every column of the kind has.
    edges: tuple = ()


def last_bit(value):
    return value ^ 1


def integers(dtype, low, high):
    return Kind(dtype, lambda random: random.randint(low, high), (last_bit,), (low, high))


def any_float(random, code="d"):
    while True:
        (value,) = struct.unpack(code, random.randbytes(struct.calcsize(code)))
        if math.isfinite(value):
            return value


def next_float(value):
    return math.nextafter(value, -math.inf if value > 0 else math.inf)


def next_single(value):
    return float(np.nextafter(np.float32(value), np.float32(-np.inf if value > 0 else np.inf)))


def decimals(dtype):
    def scaled(unscaled):
        return Decimal(f"{unscaled}e-{dtype.scale}")

    def last_digit(value):
        return scaled(last_bit(int(f"{value:.{dtype.scale}f}".replace(".", ""))))

    limit = 10**dtype.precision - 2
    edges = scaled(0), scaled(-1), scaled(limit)
    return Kind(dtype, lambda random: scaled(random.randint(-limit, limit)), (last_digit,), edges)


def strings(*words, dtype=None):
    changes = (lambda word: "0" + word, lambda word: word + " ", lambda word: word[:-1] + "~")
    return Kind(dtype or pa.string(), lambda random: random.choice(words), changes, words)


def moments(dtype, start, unit, count):
    def draw(random):
        return start + unit * random.randrange(count)

    return Kind(dtype, draw, (lambda value: value + unit,), (start,))


def ticks(dtype, high):
    """As counts, since Python's own types have no nanoseconds."""
    return Kind(dtype, lambda random: random.randrange(high), (last_bit,), (0,))


def some_id(random):
    return random.randrange(2**53, 2**62)


MICROSECOND, SECOND = timedelta(microseconds=1), timedelta(seconds=1)
KINDS = {
    "int8": integers(pa.int8(), -(2**7), 2**7 - 1),
    "uint32": integers(pa.uint32(), 0, 2**32 - 1),
    "int64": integers(pa.int64(), -(2**63), 2**63 - 1),
    "uint64": integers(pa.uint64(), 0, 2**64 - 1),
    "int128": integers(None, -(2**127), 2**127 - 1),
    "uint128": integers(None, 0, 2**128 - 1),
    "float64": Kind(pa.float64(), any_float, (next_float,), (0.1, 1e20, 1e23, 5e-324, 2.0**60)),
    "short_float": Kind(
        pa.float64(),
        lambda random: random.randint(-9999, 9999) / 100,
        (lambda x: round(x + 0.01, 2),),
    ),
    "float32": Kind(
        pa.float32(),
        lambda random: any_float(random, "f"),
        (next_single,),
        (float(np.float32(0.7)),),
    ),
    "infinity": Kind(
        pa.float64(),
        lambda random: random.choice([math.inf, -math.inf, 1.5]),
        (lambda x: -x,),
        (math.inf, -math.inf),
    ),
    "nan": Kind(
        pa.float64(),
        lambda random: random.choice([math.nan, 1.5]),
        (lambda x: 1.5 if math.isnan(x) else math.nan,),
        (math.nan,),
    ),
    "price": decimals(pa.decimal128(9, 2)),
    "decimal128": decimals(pa.decimal128(38, 10)),
    "decimal256": decimals(pa.decimal256(60, 20)),
    "code": strings("007", "7", "00501", "1.0", "1.10", "1e3", "+1"),
    "digits": strings("1", "2", "9007199254740993"),
    "null_word": strings("NA", "None", "null", "NaN", "N/A", "DE"),
    "empty": strings("", "a"),
    "prose": strings(
        'say "hi"', "a,b;c", "one\ntwo", " é€😀", "back\\slash", "tab\there", "[1]", "true"
    ),
    "line_end": strings("one\r\ntwo", "one\rtwo", "end\n"),
    "dictionary": strings("007", "NA", "b", dtype=pa.dictionary(pa.int32(), pa.string())),
    "boolean": Kind(pa.bool_(), lambda random: random.random() < 0.5, (lambda value: not value,)),
    "date": moments(pa.date32(), date(1901, 1, 1), timedelta(days=1), 100_000),
    "time": ticks(pa.time64("us"), 86_400 * 10**6),
    "seconds": moments(pa.timestamp("ms"), datetime(1950, 1, 1), SECOND, 2**32),
    "timestamp": moments(pa.timestamp("us"), datetime(1950, 1, 1), MICROSECOND, 2**52),
    "nanoseconds": ticks(pa.timestamp("ns"), 2**62),
    "utc": moments(pa.timestamp("us", "UTC"), datetime(1950, 1, 1, tzinfo=UTC), MICROSECOND, 2**51),
    "zoned": moments(
        pa.timestamp("us", "Asia/Kolkata"), datetime(1950, 1, 1, tzinfo=UTC), MICROSECOND, 2**51
    ),
    "duration": moments(pa.duration("us"), timedelta(0), MICROSECOND, 2**40),
    "binary": Kind(
        pa.binary(),
        lambda random: random.randbytes(random.randint(1, 9)),
        (lambda value: b"\0" + value, lambda value: value[:-1] + bytes([value[-1] ^ 1])),
        (b"\xff\0",),
    ),
    "uuid": Kind(
        pa.uuid(),
        lambda random: random.randbytes(16),
        (lambda value: uuid.UUID(int=last_bit(uuid.UUID(bytes=value).int)).bytes,),
    ),
    "list": Kind(
        pa.list_(pa.int64()),
        lambda random: [some_id(random) for _ in range(random.randint(1, 3))],
        (lambda ids: [*ids[:-1], last_bit(ids[-1])] if ids else [0], lambda ids: [*ids, 0]),
        ([],),
    ),
    "floats": Kind(
        pa.list_(pa.float64()),
        lambda random: [any_float(random), None, random.random()],
        (lambda cell: [*cell[:-1], next_float(cell[-1])], lambda cell: [None, *cell[1:]]),
        ([1e20, 1e-7],),
    ),
    "words": Kind(
        pa.list_(pa.string()),
        # Without a plain word, Python's null and DuckDB's string "None" are the same text.
        lambda random: [
            random.choice(["é", "007", "x"]),
            random.choice(["None", "NULL", "a, b", 'q"', "it's", ""]),
        ],
        (
            lambda cell: ["0" + cell[0], cell[1]],
            lambda cell: [cell[0], None],
            lambda cell: cell[::-1],
        ),
    ),
    "struct": Kind(
        pa.struct([("id", pa.int64()), ("code", pa.string())]),
        lambda random: {"id": some_id(random), "code": random.choice(["007", "NA", "x"])},
        (
            lambda cell: cell | {"id": last_bit(cell["id"])},
            lambda cell: cell | {"code": "0" + cell["code"]},
            lambda cell: cell | {"code": None},
        ),
    ),
    "map": Kind(
        pa.map_(pa.string(), pa.int64()),
        lambda random: [("a", some_id(random)), ("b", random.randrange(9))],
        (
            lambda cell: [("a", last_bit(cell[0][1])), cell[1]],
            lambda cell: [cell[0], ("c", cell[1][1])],
            lambda cell: cell[:1],
        ),
    ),
    "null": Kind(pa.null(), lambda random: None, ()),
}


def random_cells(random, names):
    """A list of cells for each of these kinds, with a key and a column to partition by."""
    columns = {
        "key": random.sample(range(10**6), ROWS),
        "part": [PARTS[row * len(PARTS) // ROWS] for row in range(ROWS)],
    }
    for name in names:
        kind = KINDS[name]
        cells = [*kind.edges, None, None]
        columns[name] = cells + [kind.draw(random) for _ in range(ROWS - len(cells))]
        random.shuffle(columns[name])
    return columns


def changes_of(name):
    return (*KINDS[name].changes, lambda cell: None) if KINDS[name].changes else ()


def changed(random, cells, change):
    row = random.choice([row for row, cell in enumerate(cells) if cell is not None])
    return [*cells[:row], change(cells[row]), *cells[row + 1 :]]


def to_arrow(columns):
    """128-bit integers take the layout of docs/formats.md."""

    def array(name, cells):
        if name not in KINDS:
            return pa.array(cells)
        if KINDS[name].dtype is not None:
            return pa.array(cells, KINDS[name].dtype)
        stored = [
            None if cell is None else {name: (cell % 2**128).to_bytes(16, "little")}
            for cell in cells
        ]
        return pa.array(stored, pa.struct([(name, pa.binary(16))]))

    return pa.table({name: array(name, cells) for name, cells in columns.items()})
