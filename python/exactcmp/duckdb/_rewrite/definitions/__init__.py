"""Looks behind each name in a query: inlines views and macros, and marks what is unsafe to bind.

The two jobs share one traversal, `expand.expand`, because each needs the other. A body is inlined
if it may round, or if it has a call that the binder must be kept from evaluating.
"""
