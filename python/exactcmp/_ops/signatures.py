"""Decorators that only a type checker sees. `_signatures.pyi` says what each one means."""


def _unchanged(function: object) -> object:
    return function


gives_mask = gives_mask_without_nulls = gives_order = gives_branches = _unchanged
gives_membership = gives_hashes = gives_values = _unchanged
gives_parsed = gives_frame = _unchanged
gives_positions = gives_row_pairs = gives_filter = _unchanged
