"""Our functions inside a Polars query."""

from typing import Any

import polars as pl
from polars.plugins import register_plugin_function

from exactcmp import _native
from exactcmp._columns.base import Kind, Request
from exactcmp._columns.kinds import kind_of
from exactcmp._libraries.polars.columns import BRANCH, SERIES
from exactcmp._native import Column, PendingColumn


class _Expression(Kind):
    library = "polars"
    is_expression = True

    def describe(self, value: Any) -> str:
        return "Polars expression"

    def read(self, value: Any) -> Column:
        raise TypeError("an expression has no values yet; pass a Series")

    def require_type(self, name: str) -> None:
        SERIES.require_type(name)

    def write(self, pending: PendingColumn, like: Any) -> Any:
        return SERIES.write(pending, None)

    def defer(self, request: Request, operands: dict[str, Any]) -> pl.Expr:
        """An expression that calls our Polars plugin.

        Scalars reach the plugin as text, since Polars might round them as literals.
        """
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
                    "an expression goes with an expression, a Polars Series or a scalar; "
                    "convert the other side with pl.Series"
                )
        result = register_plugin_function(
            plugin_path=_native.__file__,
            function_name="compare",
            args=columns,
            kwargs=request,
            # Polars may run an elementwise plugin on rows that a filter removes. A call that can
            # raise must not see those rows, so it is not declared elementwise.
            is_elementwise=request.get("errors") != "raise",
        )
        if request["operation"] != "classify":
            return result
        return result.replace_strict(dict(enumerate(_native.BRANCHES)), return_dtype=BRANCH)


EXPRESSION = _Expression()
