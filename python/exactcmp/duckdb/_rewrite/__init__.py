"""Finds where DuckDB SQL can round, makes its comparisons exact, and guards its conversions.

A statement is cut into fragments that DuckDB can parse as a SELECT. Each fragment becomes a tree of
typed nodes, and goes through the ordered rules in `rules/pipeline.py`, which is the place to start
reading. The user's SQL is never run: `database/binder.py` explains how that is guaranteed.

Each of these imports only from those above it:

- `refusal`: the exception for SQL that cannot be checked or rewritten.
- `recursion`: room for deep trees.
- `scratch`: a private, empty database for parsing, printing and evaluating constants.
- `syntax/`: the typed nodes, and their conversion from and to SQL.
- `database/`: what is asked of the user's connection.
- `analysis/`: which expressions compare or convert, with what types, and whether those can round.
- `definitions/`: inlines views and macros, and marks what is unsafe to bind.
- `exact/`: builds the exact form of each kind of comparison and conversion.
- `rules/`: the steps of `check` and `rewrite`, and their order.
- `script`: applies the rules to each statement of a text, and words the errors.
- `api`: `check` and `rewrite`.
"""
