"""The `exactcmp` command, as `python -m exactcmp` and as the script that pip installs."""

import signal
import sys

from exactcmp import _native


def main() -> int:
    if sys.argv[1:2] == ["watch"]:
        from exactcmp._watch.command import run

        return run(sys.argv[2:])
    # The Rust code handles Ctrl-C itself, and then calls the handler that was set before. Remove
    # Python's handler, which would add a `KeyboardInterrupt` traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
