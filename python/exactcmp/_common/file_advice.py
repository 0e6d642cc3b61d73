"""Restates the file readers' advice for Python.

The readers are shared with the command, so their messages name its flags, as in "pass
--decimal-mark comma". In Python the same options are arguments of `xc.read`.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

_ARGUMENTS = {
    r"--type COLUMN=(\w+)": r"types={COLUMN: '\1'}",
    r"--type (.*)=TYPE": r"types={'\1': TYPE}",
    r"--type(?= says| gives)": "types=",
    r"--decimal-mark (point|comma)": r"decimal_mark='\1'",
    r"--separator (space|comma)": r"separator='\1'",
    r"--header-line (\d+)": r"header_line=\1",
    r"(?<=pass )--header-line": "header_line=",
    r"(?<=with )--sheet$": "sheet=",
}
_NAMES_AN_ARGUMENT = re.compile(r"(pass|with) (decimal_mark|separator|header_line|sheet)=")
# The native module ends a message with this if the message advises a flag.
_FOR_THE_COMMAND = " (to the command, python -m exactcmp)"


def type_names(types: Mapping[str, str] | None) -> list[tuple[str, str]]:
    """The option `types`, as pairs of a column's name and its type's."""
    if not isinstance(types, Mapping | None):
        raise TypeError(f"types must be a dict of names, not a {type(types).__name__}")
    for name, text_type in (types or {}).items():
        if not isinstance(text_type, str):
            raise TypeError(
                f"the type of {name!r} must be a name such as 'int64', not {text_type!r}"
            )
    return [(str(name), text_type) for name, text_type in (types or {}).items()]


def with_python_arguments(message: str) -> str:
    """The message, with each flag that `xc.read` has too replaced by that argument."""
    restated = message
    for flag, argument in _ARGUMENTS.items():
        restated = re.sub(flag, argument, restated)
    return restated if "pass --" in restated else restated.removesuffix(_FOR_THE_COMMAND)


@contextmanager
def advising_read() -> Iterator[None]:
    """Has an error's advice name `xc.read`, for the options that a report does not have."""
    try:
        yield
    except ValueError as error:
        message = with_python_arguments(str(error))
        if not _NAMES_AN_ARGUMENT.search(message):
            if message == str(error):
                raise
            raise ValueError(message) from None
        advice = "give that to xc.read(path, ...), and use the frame in place of the path"
        raise ValueError(f"{message} ({advice})") from None
