"""`python -m exactcmp watch`: runs a script or a module as Python would, under a watch."""

import argparse
import json
import os
import runpy
import sys
import threading
from pathlib import Path
from types import ModuleType
from zipfile import is_zipfile

from exactcmp._common.forks import never_wait_for
from exactcmp._watch.places import is_library, module_of
from exactcmp._watch.session import watch

never_wait_for(__name__)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m exactcmp watch",
        usage="%(prog)s [--json FILE] (SCRIPT | -m MODULE) [ARG ...]",
        description="Runs a pipeline, and reports the lines that round or miscompare integers.",
        epilog="Exits with 1 if there are findings, and otherwise as the script did.",
        allow_abbrev=False,
    )
    parser.add_argument("--json", metavar="FILE", type=Path, help="also write the report here")
    parser.add_argument("-m", dest="is_module", action="store_true", help="run a module")
    parser.add_argument("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser


def _run_as_main(target: str, is_module: bool) -> None:
    """The new `__main__` stays, since the script's threads and exit handlers may pickle from it."""
    main = sys.modules["__main__"] = ModuleType("__main__")
    if is_module:
        runpy._run_module_as_main(target)  # type: ignore[attr-defined]
    elif os.path.isfile(target) and not is_zipfile(target):
        main.__file__ = target
        exec(compile(Path(target).read_bytes(), target, "exec", dont_inherit=True), vars(main))
    else:
        runpy.run_path(target, run_name="__main__")


def _execute(target: str, is_module: bool) -> int:
    """The exit code that Python would give."""
    try:
        _run_as_main(target, is_module)
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    except BaseException as error:
        trace = error.__traceback__
        while trace and (is_library(name := module_of(trace.tb_frame)) or name == "runpy"):
            trace = trace.tb_next
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    return 0


def run(arguments: list[str]) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if not options.command:
        parser.error("name a script, or a module after -m")
    target = options.command[0]
    if not options.is_module and not os.path.exists(target):
        parser.error(f"there is no file {target!r}")
    # The script may change the directory.
    output = options.json and options.json.resolve()
    if output and (output.is_dir() or not os.access(output.parent, os.W_OK)):
        parser.error(f"cannot write {str(options.json)!r}")
    if output and output == Path(target).resolve():
        parser.error("--json names the script itself")

    sys.argv = options.command
    if not sys.flags.safe_path:
        sys.path[0] = os.getcwd() if options.is_module else str(Path(target).resolve().parent)
    process = os.getpid()
    with watch() as findings:
        code = _execute(target if options.is_module else os.path.abspath(target), options.is_module)
        # Python's own last step: it stops idle pools, and waits for the script's threads.
        threading._shutdown()  # type: ignore[attr-defined]
    if os.getpid() != process:
        return code
    print(findings, file=sys.__stderr__)
    if output:
        try:
            output.write_text(json.dumps(findings.to_dict(), indent=2) + "\n", encoding="utf-8")
        except OSError as error:
            parser.error(f"cannot write {str(options.json)!r}: {error.strerror}")
    return 1 if findings else code
