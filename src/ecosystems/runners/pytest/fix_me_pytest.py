"""A pytest plug-in for the outermost run. With xdist it lives in the controller, which hears of every test."""
import os
import sys

from fix_me_report import Report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Iterator

    import pytest

# Options of pytest, and of the snapshot plug-ins, that would end the run early, narrow it or rewrite expectations.
OVERRIDES = {
    "maxfail": 0,
    "continue_on_collection_errors": True,
    "stepwise": False,
    "lf": False,
    "update_snapshots": False,
    "snapshot_update": False,
    "force_regen": False,
    "regen_all": False,
}
INTERRUPTED, INTERNAL_ERROR = 2, 3
UPDATE_OPTIONS = ("--snapshot-update", "--force-regen", "--regen-all")


def patch(config_module: "ModuleType") -> None:
    """Registers the plug-in where PYTEST_PLUGINS would. That variable breaks pytest once PYTHONPATH is replaced."""
    if not hasattr(config_module, "hookimpl"):  # Before pytest 2.8. Its run then gives only an exit status.
        return
    consider_env = config_module.PytestPluginManager.consider_env

    def consider_env_and_probe(manager: "pytest.PytestPluginManager") -> None:
        if not Report.is_open and "--version" not in sys.argv:
            manager.register(Probe(), "fix-me")
        consider_env(manager)

    config_module.PytestPluginManager.consider_env = consider_env_and_probe
    config_module.hookimpl(hookwrapper=True)(Probe.pytest_load_initial_conftests)
    config_module.hookimpl(tryfirst=True)(Probe.pytest_configure)


def describe(report: "pytest.TestReport") -> str:
    """The error first and its place last, whatever --tb leaves of the trace."""
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash is None:
        return str(report.longrepr)
    return "%s\n%s\n%s:%s:" % (crash.message, report.longrepr, crash.path, crash.lineno)


class Probe:
    def __init__(self) -> None:
        self.report = Report("pytest")
        self.root = os.getcwd()
        self.cut_short = False
        self.files = {}  # type: dict[str, str]
        self.phases = {}  # type: dict[str, list[pytest.TestReport]]

    def locate(self, node_id: str) -> "tuple[str, list[str]]":
        path, _, name = node_id.replace("::()::", "::").partition("::")
        return self.files.get(node_id) or os.path.join(self.root, path), [name] if name else []

    def pytest_load_initial_conftests(self) -> "Iterator[None]":
        outcome = yield
        if outcome.excinfo:
            import traceback

            trace = "".join(traceback.format_exception(*outcome.excinfo))
            self.report.error(str(getattr(outcome.excinfo[1], "path", "")) or None, [], trace)

    def pytest_configure(self, config: "pytest.Config") -> None:
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        for option, value in OVERRIDES.items():
            if hasattr(config.option, option):
                setattr(config.option, option, value)
        if getattr(config.option, "dist", "no") != "no" and hasattr(config, "invocation_params"):
            # xdist's workers parse the command line afresh.
            kept = [word for word in config.invocation_params.args if word not in UPDATE_OPTIONS]
            end = kept.index("--") if "--" in kept else len(kept)
            kept[end:end] = ["--maxfail=0", "--continue-on-collection-errors"]
            object.__setattr__(config.invocation_params, "args", tuple(kept))

    def pytest_itemcollected(self, item: "pytest.Item") -> None:
        self.files[item.nodeid] = str(getattr(item, "path", None) or item.fspath)

    def pytest_collectreport(self, report: "pytest.CollectReport") -> None:
        if report.failed:
            self.report.error(*self.locate(report.nodeid), message=describe(report))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.report.started(*self.locate(nodeid))

    def pytest_runtest_logreport(self, report: "pytest.TestReport") -> None:
        self.phases.setdefault(report.nodeid, []).append(report)
        if report.when in ("setup", "call"):
            return
        if report.when != "teardown":  # xdist's word that a worker crashed.
            self.cut_short = True
        phases = self.phases.pop(report.nodeid)
        failures = [describe(phase) for phase in phases if phase.failed]
        # A subtest's report has a context, and does not speak for its whole test.
        calls = [phase for phase in phases if phase.when == "call" and not hasattr(phase, "context")]
        passed = any(call.passed and not hasattr(call, "wasxfail") for call in calls)
        if failures or passed or any(phase.skipped or hasattr(phase, "wasxfail") for phase in phases):
            status = "failed" if failures else "passed" if passed else "skipped"
            self.report.result(*self.locate(report.nodeid), status=status, message="\n".join(failures))

    def pytest_keyboard_interrupt(self) -> None:
        """Also called for `pytest.exit`, whatever its status."""
        self.cut_short = True

    def pytest_sessionfinish(self, session: "pytest.Session", exitstatus: int) -> None:
        stopped = session.shouldstop or getattr(session, "shouldfail", False)
        if stopped or exitstatus in (INTERRUPTED, INTERNAL_ERROR):
            self.cut_short = True

    def pytest_unconfigure(self) -> None:
        self.report.close(not self.cut_short)


PATCHES = {"_pytest.config": patch}
