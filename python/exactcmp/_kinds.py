"""`kind_of`, for the reports."""

from exactcmp._libraries.kinds import kind_of as kind_of
