"""The right answers about keys, from plain sets, dicts and `bisect`. Never imports exactcmp."""

import bisect
import math
from collections import defaultdict
from fractions import Fraction

import oracle

HOWS = ("inner", "left", "right", "outer", "semi", "anti")
NAN_RULES = ("ieee", "greatest")
NAN = "the one NaN"


def comparable(values):
    """The values, such that `==` finds NaN equal to NaN."""
    return [NAN if oracle.is_nan(value) else value for value in values]


def hashes(values):
    return [None if v is None else 0 if oracle.is_nan(v) else hash(v) for v in values]


def isin(values, wanted, nan):
    members = set(comparable(wanted)) - ({NAN} if nan == "ieee" else set())
    return [None if value is None else value in members for value in comparable(values)]


def rank(value):
    """A sort key that puts NaN last."""
    return (1, 0) if oracle.is_nan(value) else (0, value)


def searchsorted(ascending, values, side):
    search = getattr(bisect, f"bisect_{side}")
    return [None if v is None else search(ascending, rank(v), key=rank) for v in values]


def fits_float(value, type_name):
    return not oracle.is_finite(value) or oracle.nearest_float(value, type_name) == value


def fits_scaled(value, low=-math.inf, high=math.inf, scale=0):
    if not oracle.is_finite(value):
        return False
    unscaled = Fraction(value) * 10**scale
    return unscaled.denominator == 1 and low <= unscaled <= high


def join(left, right, how, nan="ieee"):
    """Pairs of row numbers, from each side's list of key columns."""
    if how == "right":
        return [(a, b) for b, a in join(right, left, "left", nan)]
    left, right = (list(zip(*map(comparable, side), strict=True)) for side in (left, right))
    partners = defaultdict(list)
    for row, key in enumerate(right):
        if None not in key and (nan == "greatest" or NAN not in key):
            partners[key].append(row)
    if how == "semi":
        return [(row, partners[key][0]) for row, key in enumerate(left) if partners[key]]
    if how == "anti":
        return [(row, None) for row, key in enumerate(left) if not partners[key]]
    alone = [] if how == "inner" else [None]
    pairs = [(row, other) for row, key in enumerate(left) for other in partners[key] or alone]
    if how == "outer":
        matched = {other for _, other in pairs}
        pairs += [(None, row) for row in range(len(right)) if row not in matched]
    return pairs
