"""Restates the file readers' advice for Python.

The readers are shared with the command, so their messages name its flags, as in "pass
--decimal-mark comma". In Python the same options are arguments of `xc.read`.
"""

import re
from collections.abc import Iterator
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
_NAMES_AN_ARGUMENT = re.compile(r"(pass|with) (types|decimal_mark|separator|header_line|sheet)=")
# The native module ends a message with this if the message advises a flag.
_FOR_THE_COMMAND = " (to the command, python -m exactcmp)"


def with_python_arguments(message: str) -> str:
    """The message, with each flag that `xc.read` has too replaced by that argument."""
    restated = message
    for flag, argument in _ARGUMENTS.items():
        restated = re.sub(flag, argument, restated)
    return restated if "pass --" in restated else restated.removesuffix(_FOR_THE_COMMAND)


@contextmanager
def advising_read() -> Iterator[None]:
    """Has an error's advice name `xc.read`, since a report has no options for reading a path."""
    try:
        yield
    except ValueError as error:
        message = with_python_arguments(str(error))
        if not _NAMES_AN_ARGUMENT.search(message):
            raise
        advice = "give that to xc.read(path, ...), and use the frame in place of the path"
        raise ValueError(f"{message} ({advice})") from None
