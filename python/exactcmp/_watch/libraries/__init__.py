"""The checks that values cannot make. Each module has an `observe(operation)`."""
