"""The watch's hooks on pyarrow."""

import ctypes
import gc
import sys
from functools import partial
from typing import Any

import pyarrow as pa

from exactcmp._watch.hooks import Hooks, is_outermost, observe
from exactcmp._watch.reporting import report


def _converted(result: Any, source: Any) -> None:
    # It needs NumPy, which pyarrow does not.
    from exactcmp._watch import checks

    if isinstance(source, pa.Table | pa.RecordBatch):
        names, index = source.schema.names, result.index
        types = dict(zip(map(str, result.columns), result.dtypes, strict=True))
        types |= {str(name): index.get_level_values(n).dtype for n, name in enumerate(index.names)}
        columns = [(name, source.column(n), types.get(name)) for n, name in enumerate(names)]
    else:
        columns = [(getattr(result, "name", None), source, getattr(result, "dtype", None))]
    for name, column, dtype in columns:
        if pa.types.is_integer(column.type) and dtype is not None and dtype.kind == "f":
            evidence = checks.rounded(column, dtype.itemsize * 8)
            report("rounded", "to_pandas", evidence, "to_pandas(types_mapper=pd.ArrowDtype)", name)


def _set_method(cls: type, name: str, method: Any) -> None:
    """`setattr`, which a compiled class refuses."""
    (members,) = gc.get_referents(cls.__dict__)
    previous, members[name] = members[name], method
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(cls))
    del previous


def install(hooks: Hooks) -> None:
    with hooks.attempt("pyarrow.Table.to_pandas"):
        # Tables, batches and both kinds of array inherit it from one class.
        owner = next(cls for cls in pa.Table.__mro__ if "to_pandas" in vars(cls))
        original = vars(owner)["to_pandas"]

        def to_pandas(self: Any, *args: Any, **kwargs: Any) -> Any:
            result = original(self, *args, **kwargs)
            # With `self_destruct`, a look at the source would crash.
            is_intact = not kwargs.get("self_destruct") and len(args) < 12
            if is_intact and is_outermost(sys._getframe().f_back):
                observe(_converted, result, self)
            return result

        _set_method(owner, "to_pandas", hooks.disguised(to_pandas, original))
        hooks.on_undo(partial(_set_method, owner, "to_pandas", original))
