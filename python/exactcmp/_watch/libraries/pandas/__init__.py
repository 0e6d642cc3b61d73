"""The watch on pandas.

A check looks at what a call took and gave, so what pandas computes on the way, as for a mean, is no
finding. Methods that count references or read the caller's variables (`__setitem__`, `where`,
`query`) would notice a wrapper, so their hooks are on what they call.
"""

from exactcmp._watch.hooks import Hooks
from exactcmp._watch.libraries.pandas import comparisons, conversions, files, merges


def install(hooks: Hooks) -> None:
    for part in (comparisons, conversions, files, merges):
        part.install(hooks)
