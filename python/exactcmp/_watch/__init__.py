"""Watches other libraries' calls, and reports the line where a number was rounded.

`session` starts and stops it, `hooks` wraps the calls, and `reporting` takes what the checks find.
The checks are in the modules that `places.LIBRARIES` names, each with an `install(hooks)`.
"""
