"""Finds the comparisons of a query that can round, and makes them exact."""
