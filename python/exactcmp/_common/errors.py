"""Helpers for the text of errors and findings."""

from collections.abc import Iterator
from contextlib import contextmanager


def with_action(error: TypeError | ValueError, action: str) -> TypeError | ValueError:
    """A new error of the same base class, whose message is "cannot {action}: {error}"."""
    base = TypeError if isinstance(error, TypeError) else ValueError
    return base(f"cannot {action}: {error}")


@contextmanager
def attempting(action: str) -> Iterator[None]:
    """Puts "cannot {action}: " before the message of a `TypeError` or `ValueError` in the block."""
    try:
        yield
    except (TypeError, ValueError) as error:
        raise with_action(error, action) from None


def printable(text: str) -> str:
    """The text with its control characters escaped, so that a terminal does not act on them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
