"""What the package needs to know about each kind of operand."""

from typing import Any, Literal, TypeAlias

from exactcmp._native import Column, Job

Output: TypeAlias = Literal["bool", "int8", "branch"]


class Kind:
    """Reads one library's columns, and writes results like them."""

    def describe(self, value: Any) -> str:
        """The value's type, for an error."""
        return type(value).__name__

    def is_scalar(self, value: Any) -> bool:
        """Whether the value stands for every row."""
        return False

    def read(self, value: Any) -> Column:
        """The value, never rounded, and not copied if that can be helped."""
        raise NotImplementedError

    def read_pair(self, value: Any, other: Any, other_kind: "Kind") -> tuple[Column, Column, Any]:
        """Both operands, row for row, and the `like` to write their result with."""
        return self.read(value), other_kind.read(other), value

    def write(self, job: Job, output: Output, like: Any) -> Any:
        """Runs the job. `like` has the result's shape, index or name."""
        return job.to_list()


def naming(error: TypeError | ValueError, action: str) -> TypeError | ValueError:
    """The same failure, saying what could not be done."""
    base = TypeError if isinstance(error, TypeError) else ValueError
    return base(f"cannot {action}: {error}")
