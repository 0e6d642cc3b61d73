"""`python -m exactcmp watch`: runs a script, a module or a notebook, under a watch."""

import argparse
import json
import os
import runpy
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from types import ModuleType
from zipfile import is_zipfile

from exactcmp._common.forks import never_wait_for
from exactcmp._watch.baseline import Baseline, baseline_text
from exactcmp._watch.notebooks import read_cells, run_cells
from exactcmp._watch.sarif import sarif_log
from exactcmp._watch.session import watching

never_wait_for(__name__)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m exactcmp watch",
        usage="%(prog)s [OPTION ...] (SCRIPT | NOTEBOOK.ipynb | -m MODULE) [ARG ...]",
        description="Runs a pipeline, and reports the lines that round or miscompare numbers.",
        epilog="Exits with 1 if there are new findings, and otherwise as the script did.",
        allow_abbrev=False,
    )
    either = parser.add_mutually_exclusive_group()
    for group, option, text in [
        (parser, "--json", "also write the report here"),
        (parser, "--sarif", "also write it as SARIF, for annotations on a pull request"),
        (either, "--baseline", "pass the findings that this file lists"),
        (either, "--write-baseline", "list this run's findings here, and pass them"),
    ]:
        group.add_argument(option, metavar="FILE", type=Path, help=text)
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


def _execute(program: Callable[[], None]) -> int:
    """The exit code that Python would give."""
    try:
        program()
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    except BaseException as error:
        trace = error.__traceback__
        while trace and trace.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
            trace = trace.tb_next
        sys.excepthook(type(error), error.with_traceback(trace), trace)
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    return 0


def _outputs(options: argparse.Namespace) -> dict[str, Path]:
    """The files to write, by their full paths, since the script may change the directory."""
    taken = [Path(file).resolve() for file in (options.command[0], options.baseline) if file]
    outputs: dict[str, Path] = {}
    for name in ("json", "sarif", "write_baseline"):
        if file := getattr(options, name):
            if (path := file.resolve()) in [*taken, *outputs.values()]:
                raise ValueError(f"cannot write {str(file)!r}: the command names it twice")
            if path.is_dir() or not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
                raise ValueError(f"cannot write {str(file)!r}")
            outputs[name] = path
    return outputs


def _write(path: Path, text: str) -> None:
    """Replaces a file in one step. A pipe or a device is written to, and not replaced."""
    if path.exists() and not path.is_file():
        path.write_bytes(text.encode())
        return
    draft = path.with_name(f".exactcmp-{os.urandom(8).hex()}")
    try:
        draft.write_bytes(text.encode())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def run(arguments: list[str]) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if not options.command:
        parser.error("name a script, a notebook, or a module after -m")
    target, is_module = options.command[0], options.is_module
    if not is_module and not os.path.exists(target):
        parser.error(f"there is no file {target!r}")
    name = target if is_module else os.path.abspath(target)
    folder, process = Path.cwd(), os.getpid()
    with ExitStack() as stack:
        try:
            outputs, baseline = _outputs(options), Baseline(options.baseline)
            program = partial(_run_as_main, name, is_module)
            if target.endswith(".ipynb") and not is_module:
                program = partial(run_cells, name, read_cells(target))
            findings = stack.enter_context(watching(module=target if is_module else None))
        except (ValueError, RuntimeError) as error:
            parser.error(str(error))
        sys.argv = options.command
        if not sys.flags.safe_path:
            sys.path[0] = str(folder if is_module else Path(target).resolve().parent)
        code = _execute(program)
        # Python's own last step: it stops idle pools, and waits for the script's threads.
        threading._shutdown()  # type: ignore[attr-defined]
    if os.getpid() != process:
        return code

    everything, texts = list(findings), {}
    baseline.drop_known(findings)
    print(findings, file=sys.__stderr__)
    texts["json"] = json.dumps(findings.to_dict(), indent=2) + "\n"
    log = sarif_log(everything, findings.unwatched, options.baseline and baseline, folder, code)
    texts["sarif"] = json.dumps(log, indent=2) + "\n"
    if file := outputs.get("write_baseline"):
        texts["write_baseline"] = baseline_text(findings, file)
        if code:
            del outputs["write_baseline"]
            print("exactcmp: the run failed, so no baseline was written", file=sys.__stderr__)
    for option, path in outputs.items():
        try:
            _write(path, texts[option])
        except OSError as error:
            parser.error(f"cannot write {str(path)!r}: {error.strerror}")
    return 1 if findings and not options.write_baseline else code
