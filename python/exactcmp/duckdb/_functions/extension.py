"""Loads the native extension, which is part of this package's own native module."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import duckdb
from exactcmp import _native
from exactcmp._common.cache import cached
from exactcmp._common.versions import require_version
from exactcmp.duckdb._functions.macros import has_extension
from exactcmp.duckdb._tokens import string

_UNSIGNED = "allow_unsigned_extensions"
_LOCKED = "lock_configuration"


def _extension_file() -> Path:
    """A cached copy of our native module, with the suffix and footer that DuckDB requires."""
    module = Path(_native.__file__)

    def make(path: Path) -> None:
        shutil.copyfile(module, path)
        with path.open("ab") as file:
            file.write(_native.duckdb_footer())

    status = module.stat()
    identity = (_native.VERSION, status.st_size, status.st_mtime_ns, status.st_ino)
    return cached("exactcmp.duckdb_extension", [module], repr(identity).encode(), make)


def connect(
    database: str | os.PathLike[str] = ":memory:",
    read_only: bool = False,
    config: Mapping[str, Any] | None = None,
) -> duckdb.DuckDBPyConnection:
    """`duckdb.connect`, with the extension loaded. It has the functions that `register` lists.

    DuckDB has not signed the extension, so `allow_unsigned_extensions` is on while it loads. It is
    then turned off, unless `config` asks for it.
    """
    require_version(duckdb, "2.0", "the native extension (xc.duckdb.register works without it)")
    extension = _extension_file()
    settings = {key.lower(): value for key, value in (config or {}).items()}
    # These two settings could prevent the loading, so they are applied after it.
    deferred = {name: settings.pop(name) for name in (_UNSIGNED, _LOCKED) if name in settings}
    connection = duckdb.connect(os.fspath(database), read_only, settings | {_UNSIGNED: True})
    try:
        if not has_extension(connection):
            connection.execute(f"LOAD {string(str(extension))}")
            deferred = {_UNSIGNED: False} | deferred
        for name, value in deferred.items():
            # An earlier connection to the database may have set this, and locked the settings.
            differs = f"SELECT current_setting('{name}') <> CAST({string(str(value))} AS BOOLEAN)"
            if connection.execute(differs).fetchall() == [(True,)]:
                connection.execute(f"SET {name} = {string(str(value))}")
    except BaseException:
        connection.close()
        raise
    return connection
