"""Has a failure say what could not be done."""

from collections.abc import Iterator
from contextlib import contextmanager


def naming(error: TypeError | ValueError, action: str) -> TypeError | ValueError:
    """The same failure, saying what could not be done."""
    base = TypeError if isinstance(error, TypeError) else ValueError
    return base(f"cannot {action}: {error}")


@contextmanager
def attempting(action: str) -> Iterator[None]:
    """Has failures inside say what could not be done."""
    try:
        yield
    except (TypeError, ValueError) as error:
        raise naming(error, action) from None


def printable(text: str) -> str:
    """With the characters that a terminal would act on escaped."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
