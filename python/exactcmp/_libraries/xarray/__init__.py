"""xarray."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import xarray as xr

from exactcmp._columns.base import Kind, Library
from exactcmp._libraries.xarray.arrays import LABELLED, as_numpy


def _cells(variable: xr.Variable, sizes: dict[Hashable, int]) -> Any:
    if not isinstance(variable.dtype, np.dtype):
        # `fastpath` keeps xarray from converting the objects.
        variable = xr.Variable(variable.dims, as_numpy(variable.data), fastpath=True)
    return variable.set_dims(sizes).to_numpy().ravel()


class _Xarray(Library):
    def kind_of(self, cls: type[Any]) -> Kind | None:
        return LABELLED if issubclass(cls, xr.DataArray | xr.Dataset | xr.Variable) else None

    def columns_of(self, frame: Any, for_audit: bool) -> Iterable[tuple[Hashable, Any]] | None:
        """A row for each point of the grid, with a column for each dimension and variable."""
        if not isinstance(frame, xr.Dataset):
            raise TypeError(f"a {type(frame).__name__} is not a table; pass its .to_dataset()")
        sizes = dict(frame.sizes)
        if max((it.size for it in frame.variables.values()), default=0) < math.prod(sizes.values()):
            raise TypeError(
                f"no variable of the Dataset has all its dimensions, {', '.join(map(str, sizes))}, "
                "so it is no table; pass variables that share theirs, as in dataset[names]"
            )
        # A dimension with no coordinate gives its positions, so that two shapes never look alike.
        names = dict.fromkeys([*sizes, *frame.variables])
        variables = {name: frame[name].variable for name in names}
        stacked = {name for name, index in frame.indexes.items() if index.nlevels > 1} & set(sizes)
        return [
            (name, _cells(variable.to_base_variable(), sizes))
            for name, variable in variables.items()
            if name not in stacked
        ]


LIBRARY = _Xarray()
