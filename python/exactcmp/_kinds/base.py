"""What the package needs to know about each kind of operand."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, TypeAlias

from exactcmp._native import Column, Job

NanRule: TypeAlias = Literal["ieee", "greatest"]


class Kind:
    """Reads one library's columns, and writes results like them."""

    #: Whether its columns have the Arrow capsule methods, and nothing is lost through them.
    is_arrow = False

    def describe(self, value: Any) -> str:
        """The value's type, for an error."""
        return type(value).__name__

    def is_scalar(self, value: Any) -> bool:
        """Whether the value stands for every row."""
        return False

    def read(self, value: Any) -> Column:
        """The value, never rounded, and not copied if that can be helped."""
        raise NotImplementedError

    def read_alone(self, value: Any) -> tuple[Column, Any]:
        """The value in any shape, and the `like` to write a result for each row with."""
        return self.read(value), value

    def read_pair(self, value: Any, other: Any, other_kind: "Kind") -> tuple[Column, Column, Any]:
        """Both operands, row for row, and the `like` to write their result with."""
        return self.read(value), other_kind.read(other), value

    def cells(self, value: Any) -> Iterable[object]:
        """A column of any type as Python objects, with `None` for a null."""
        return list(value)

    def write(self, job: Job, like: Any) -> Any:
        """Runs the job. `like` has the result's shape, index or name, or is `None`."""
        return job.to_list()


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
