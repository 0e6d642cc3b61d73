"""`pytest --exactcmp` fails each test that causes a finding. Without the flag, nothing is set.

One watch covers the whole run, and with it the workers of `pytest -n`, as child processes. What it
finds that no test has answered for, such as a finding during collection, fails the run.
"""

from __future__ import annotations

from collections.abc import Generator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from exactcmp._watch.baseline import Baseline
from exactcmp._watch.findings import Findings, key_of
from exactcmp._watch.session import watching


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.addoption
    add("--exactcmp", action="store_true", help="fail tests that round or miscompare numbers")
    add("--exactcmp-baseline", metavar="FILE", help="as --exactcmp, but pass what this file lists")


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    _start(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    """For when a `conftest.py` loads this plugin, which is too late for the hook above."""
    _start(config, config.option)


def _start(config: pytest.Config, options: Any) -> None:
    file = options.exactcmp_baseline
    if (options.exactcmp or file) and not config.pluginmanager.has_plugin("exactcmp-watch"):
        try:
            watcher = _Watcher(Baseline(file and Path(file)))
        except (ValueError, RuntimeError) as error:
            raise pytest.UsageError(str(error)) from None
        config.add_cleanup(watcher.run.close)
        config.pluginmanager.register(watcher, "exactcmp-watch")


class _Watcher:
    def __init__(self, baseline: Baseline) -> None:
        self.run, self._test = ExitStack(), ExitStack()
        self._all, self._findings = self.run.enter_context(watching()), Findings()
        self._baseline = baseline
        self._shown: set[tuple[object, ...]] = set()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self) -> Generator[None, Any, None]:
        with self._test:
            self._findings = self._test.enter_context(watching())
            yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        report = (yield).get_result()
        # A fixture's findings wait for the test, so that it still runs.
        if report.when == "setup":
            return
        self._test.close()
        found, self._findings = self._findings, self._test.enter_context(watching())
        self._baseline.drop_known(found)
        if not found or report.skipped:
            return
        # A worker of `pytest -n` sends the attributes of a report along with it.
        report.exactcmp_keys = [key_of(finding) for finding in found]
        text = "\n\n".join(map(str, found))
        if report.passed:
            report.outcome, report.longrepr = "failed", text
            # pytest counts no failure of a test that is marked to fail.
            vars(report).pop("wasxfail", None)
        else:
            report.sections.append(("exactcmp", text))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._shown.update(map(tuple, getattr(report, "exactcmp_keys", ())))

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.run.close()
        self._all[:] = [found for found in self._all if key_of(found) not in self._shown]
        self._baseline.drop_known(self._all)
        if self._all and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        self._all._totals["in_tests"] = len(self._shown)
        terminalreporter.section("exactcmp")
        terminalreporter.write_line(str(self._all))
