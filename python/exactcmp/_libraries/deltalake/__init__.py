"""Delta Lake's tables."""

from typing import Any

import deltalake

from exactcmp._columns.base import Library
from exactcmp._columns.streams import Stream, without_secrets
from exactcmp._common.versions import require_version


class _DeltaLake(Library):
    def stream_of(self, table: Any) -> Stream | None:
        if not isinstance(table, deltalake.DeltaTable):
            return None
        # Its reader for pyarrow refuses deletion vectors, and once gave nulls for mapped columns.
        require_version(deltalake, "1.7", "reading a DeltaTable")
        place = without_secrets(table.table_uri)
        return Stream(f"Delta table {place}, version {table.version()}", table.scan())


LIBRARY = _DeltaLake()
