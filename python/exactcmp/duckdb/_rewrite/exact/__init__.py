"""Builds the exact form of each kind of comparison. The rules decide where one is needed."""
