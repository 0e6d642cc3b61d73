"""Says how to keep the numbers that an operation lost."""

from exactcmp._watch.operation import Operation
from exactcmp._watch.origins import Origin, Sources


def advice(
    operation: Operation, origin: Origin, sources: Sources, column: object, number: str
) -> str:
    return "keep integers"
