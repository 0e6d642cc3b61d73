"""Times CPython's own comparison loop for the benchmarks, which run this as a child process.

The argument is the number of rows. Standard input holds that many native doubles, that many lines
of one hexadecimal integer, and then requests, one to a line:

    answer OP        replies with one byte for each row
    time OP CALLS    replies with the nanoseconds taken, as 8 little-endian bytes
"""

import array
import gc
import operator
import sys
import time
from collections.abc import Callable

Comparison = Callable[[float, int], bool]

COMPARISONS: dict[str, Comparison] = {"lt": operator.lt, "eq": operator.eq}


def time_calls(compare: Comparison, floats: list[float], integers: list[int], calls: int) -> int:
    start = time.perf_counter_ns()
    for _ in range(calls):
        list(map(compare, floats, integers))
    return time.perf_counter_ns() - start


def main() -> None:
    gc.disable()
    rows = int(sys.argv[1])
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    floats = array.array("d", requests.read(8 * rows)).tolist()
    integers = [int(requests.readline(), 16) for _ in range(rows)]
    for request in requests:
        match request.decode().split():
            case ["answer", name]:
                replies.write(bytes(map(COMPARISONS[name], floats, integers)))
            case ["time", name, calls]:
                elapsed = time_calls(COMPARISONS[name], floats, integers, int(calls))
                replies.write(elapsed.to_bytes(8, "little"))
            case _:
                sys.exit(f"unknown request: {request!r}")
        replies.flush()


if __name__ == "__main__":
    main()
