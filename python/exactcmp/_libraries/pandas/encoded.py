"""pandas columns backed by Arrow's dictionary or run-end encoding.

pandas cannot always select rows of these. So a join or a filter runs on row numbers in their place,
and the real values are fetched afterwards.
"""

from typing import Any

import numpy as np
import pandas as pd


def is_encoded(column: Any) -> bool:
    if not isinstance(column.dtype, pd.ArrowDtype):
        return False
    from exactcmp._libraries.pyarrow import rows

    return rows.is_encoded(column.dtype.pyarrow_dtype)


def decoded(column: Any) -> Any:
    if not is_encoded(column):
        return column
    from exactcmp._libraries.pyarrow import rows

    stored = rows.decoded(pd.array(column, copy=False).__arrow_array__())
    return pd.Series(pd.arrays.ArrowExtensionArray(stored))


def with_row_numbers(frame: Any) -> Any:
    """The frame with row numbers in place of its encoded columns, until they are `restored`."""
    numbered = frame.copy(deep=False)
    for place, (_, column) in enumerate(frame.items()):
        if is_encoded(column):
            numbered.isetitem(place, pd.array(np.arange(len(frame)), dtype="Int64"))
    return numbered


def restored(picked: Any, *frames: Any) -> Any:
    """Undoes `with_row_numbers`: swaps the row numbers in `picked` for the values in `frames`.

    The first columns of `picked` must be those of `frames`, in order.
    """
    columns = [column for frame in frames for _, column in frame.items()]
    picked = picked.copy(deep=False)
    for place, column in enumerate(columns):
        if is_encoded(column):
            from exactcmp._libraries.pyarrow import rows

            numbers = picked.iloc[:, place].array.__arrow_array__()
            taken = rows.take(column.array.__arrow_array__(), numbers)
            picked.isetitem(place, pd.arrays.ArrowExtensionArray(taken))
    return picked
