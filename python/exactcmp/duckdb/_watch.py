"""The watch's hooks on DuckDB.

This loads within `import duckdb`, which a sibling module may be in the middle of. So it imports
its siblings only inside its checks.
"""

from exactcmp._watch.hooks import Hooks


def install(hooks: Hooks) -> None:
    pass
