"""Decorators that do nothing at run time.

For a type checker, `signatures.pyi` makes each one a set of overloads that gives the result's type
from the operands' types.
"""


def _unchanged(function: object) -> object:
    return function


gives_mask = gives_mask_without_nulls = gives_order = gives_branches = _unchanged
gives_membership = gives_hashes = gives_values = _unchanged
gives_parsed = gives_frame = _unchanged
gives_positions = gives_row_pairs = gives_filter = _unchanged
