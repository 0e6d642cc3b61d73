"""The public functions on columns and frames: comparisons, keys, casts and reading."""
