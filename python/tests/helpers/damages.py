"""The ways in which IDs are damaged, as Python does them."""

import random
import struct
from decimal import Decimal

DAMAGES = {
    "float64": lambda n: int(float(n)),
    "float32": lambda n: int(struct.unpack("f", struct.pack("f", n))[0]),
    "shortest_digits": lambda n: int(Decimal(repr(float(n)))),
    "digits_15": lambda n: int(Decimal(f"{Decimal(n):.14e}")),
    "digits_6": lambda n: int(Decimal(f"{Decimal(n):.5e}")),
}


def some_ids(count, seed=0):
    return random.Random(seed).sample(range(1_200_000_000_000_000_000, 2**61), count)
