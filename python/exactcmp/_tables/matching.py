"""The options `rename` and `types`, which say under what names and types a report sees columns."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

from exactcmp._common.file_advice import type_names

Renames: TypeAlias = Mapping[Any, Any] | None
Types: TypeAlias = Mapping[str, str] | None


class Matching(NamedTuple):
    """The options as the native module takes them. It can be pickled for a worker."""

    rename: list[tuple[str, str]]
    types: list[tuple[str, str]]

    @classmethod
    def of(cls, rename: Renames = None, types: Types = None) -> "Matching":
        if not isinstance(rename, Mapping | None):
            raise TypeError(f"rename must be a dict of names, not a {type(rename).__name__}")
        return cls([(str(a), str(b)) for a, b in (rename or {}).items()], type_names(types))

    def on_right(self, names: list[str]) -> list[str]:
        """The second table's names for these columns of the first."""
        return [dict(self.rename).get(name, name) for name in names]

    def only(self, names: list[str]) -> "Matching":
        return self._replace(rename=[pair for pair in self.rename if pair[0] in names])
