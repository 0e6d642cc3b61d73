"""Follows the user's code as it runs, and reports the line where a number was rounded.

`session` starts and stops a watch. `tracing` gets each operation from the native tracer, and shows
it to the checks: `losses`, which goes by values, and those in `libraries`. `reporting` takes what
they find.
"""
