"""Which expressions compare, with what types, and whether those types can round a value."""
