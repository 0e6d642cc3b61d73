"""An adapter for each library. `_columns.registry` loads a folder's `LIBRARY` by its name."""
