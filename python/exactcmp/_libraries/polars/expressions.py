"""Our functions inside a Polars query."""

from collections.abc import Callable
from typing import Any

import polars as pl
from polars.plugins import register_plugin_function

from exactcmp import _native
from exactcmp._libraries.base import Kind
from exactcmp._libraries.kinds import kind_of
from exactcmp._libraries.polars.columns import BRANCH, SERIES
from exactcmp._native import Column


class _Expression(Kind):
    library = "polars"
    is_expression = True

    def describe(self, value: Any) -> str:
        return "Polars expression"

    def read(self, value: Any) -> Column:
        raise TypeError("an expression has no values yet; pass a Series")

    def require_type(self, name: str) -> None:
        SERIES.require_type(name)

    def defer_comparison(self, request: dict[str, str], operands: dict[str, Any]) -> pl.Expr:
        """The comparison as a call of our plugin. Scalars bypass Polars, which might round them."""
        columns: list[pl.Expr] = []
        for side, operand in operands.items():
            kind = kind_of(operand)
            if isinstance(operand, pl.Expr):
                columns.append(operand)
            elif isinstance(operand, pl.Series):
                columns.append(pl.lit(operand))
            elif kind.is_scalar(operand):
                request[side] = _native.scalar_text(kind.read(operand))
            else:
                raise TypeError(
                    "an expression goes with an expression, a Polars Series or a scalar"
                )
        result = register_plugin_function(
            plugin_path=_native.__file__,
            function_name="compare",
            args=columns,
            kwargs=request,
            is_elementwise=True,
        )
        if request["operation"] != "classify":
            return result
        return result.replace_strict(dict(enumerate(_native.BRANCHES)), return_dtype=BRANCH)

    def defer(self, value: Any, function: Callable[[pl.Series], pl.Series]) -> Any:
        """A row-by-row function of a Series, applied to each batch."""
        # No rows are enough to check the arguments now, and to learn the result's type.
        dtype = function(pl.Series(dtype=pl.Int64)).dtype
        return value.map_batches(function, return_dtype=dtype, is_elementwise=True)


EXPRESSION = _Expression()
