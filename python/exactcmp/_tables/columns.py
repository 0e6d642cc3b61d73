"""`read_column`, for the reports."""

from exactcmp._libraries.any_column import read_column as read_column
