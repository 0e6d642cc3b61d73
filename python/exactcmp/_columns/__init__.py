"""How a column of any library is recognised, read and written. `_libraries` has the adapters."""
