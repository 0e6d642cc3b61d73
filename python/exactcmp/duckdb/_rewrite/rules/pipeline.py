"""The order of the rules. A rule takes a `Context`, and edits its tree, reports or refuses."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from exactcmp.duckdb._rewrite.rules.context import Context
from exactcmp.duckdb._rewrite.rules.fill_parameters import fill_parameters
from exactcmp.duckdb._rewrite.rules.fix_matched_columns import fix_matched_columns
from exactcmp.duckdb._rewrite.rules.fix_sites import fix_sites
from exactcmp.duckdb._rewrite.rules.inline_definitions import inline_definitions
from exactcmp.duckdb._rewrite.rules.normalize_calls import normalize_calls
from exactcmp.duckdb._rewrite.rules.refuse_redefined_names import refuse_redefined_names
from exactcmp.duckdb._rewrite.rules.refuse_streams import refuse_streams
from exactcmp.duckdb._rewrite.rules.refuse_untyped_parameters import refuse_untyped_parameters
from exactcmp.duckdb._rewrite.rules.register_functions import register_functions
from exactcmp.duckdb._rewrite.rules.report_matched_columns import report_matched_columns
from exactcmp.duckdb._rewrite.rules.report_sites import report_sites
from exactcmp.duckdb._rewrite.rules.restore_unchanged import restore_unchanged
from exactcmp.duckdb._rewrite.rules.stores import find_targets
from exactcmp.duckdb._rewrite.rules.verify_result import keep_original, verify_result

Rule: TypeAlias = Callable[[Context], None]

#: These bring all that may round into view. They apply to each fragment, and none binds its query.
PREPARE: Sequence[Rule] = (
    fill_parameters,
    inline_definitions,
    normalize_calls,
    find_targets,
    refuse_redefined_names,
)
#: These apply to a fragment that may round, before it is first bound.
BEFORE_BINDING: Sequence[Rule] = (
    refuse_untyped_parameters,
    refuse_streams,
)
CHECK: Sequence[Rule] = (
    report_matched_columns,
    report_sites,
)
REWRITE: Sequence[Rule] = (
    keep_original,
    fix_matched_columns,  # It turns USING into comparisons, which the next rule fixes.
    fix_sites,
    register_functions,
    verify_result,
    restore_unchanged,
)


def apply_rules(context: Context, rules: Sequence[Rule]) -> None:
    """Prepares the fragment, and then applies `CHECK` or `REWRITE` if it may round."""
    for rule in PREPARE:
        rule(context)
    if context.needs_binding():
        for rule in (*BEFORE_BINDING, *rules):
            rule(context)
