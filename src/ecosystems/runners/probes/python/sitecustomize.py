"""Loaded into every Python process of a test command. It attaches a probe when a runner's module is imported.

These files run on Python 3.5 and later, and import little, since they come before the program's own imports.
"""
import os
import sys

import fix_me_report

# By a module's name: what to call before it is imported, and what to call with it afterwards.
BEFORE_IMPORT = {}  # type: dict
PATCHES = {}  # type: dict


def load_probes() -> None:
    """Each runner's folder may hold a module called fix_me_*.py, which has either table or both."""
    runners = os.path.dirname(fix_me_report.PROBES)
    for folder in (os.path.join(runners, name) for name in os.listdir(runners)):
        for name in os.listdir(folder) if os.path.isdir(folder) else []:
            if name.startswith("fix_me_") and name.endswith(".py"):
                sys.path.insert(0, folder)
                probe = __import__(name[:-3])
                sys.path.remove(folder)
                BEFORE_IMPORT.update(getattr(probe, "BEFORE_IMPORT", {}))
                PATCHES.update(getattr(probe, "PATCHES", {}))


def pass_through_tox() -> None:
    """tox gives its commands only the variables that it is told to."""
    if fix_me_report.Report.is_open:
        return
    given = os.environ.get("TOX_OVERRIDE")
    os.environ["TOX_OVERRIDE"] = "testenv.pass_env+=PYTHONPATH" + (";" + given if given else "")
    os.environ["TOX_TESTENV_PASSENV"] = "PYTHONPATH " + os.environ.get("TOX_TESTENV_PASSENV", "")


def hide_from_coverage(module: object) -> None:
    """Unless it is given its sources, coverage.py counts every file, and the probes would fail a project's threshold."""
    rules = module.InOrOut
    reason_to_skip = getattr(rules, "check_include_omit_etc", None)

    def skipping_probes(self: object, filename: str, *rest: object) -> object:
        is_probe = filename.startswith(os.path.dirname(fix_me_report.PROBES) + os.sep)
        return "is a probe" if is_probe else reason_to_skip(self, filename, *rest)

    rules.check_include_omit_etc = skipping_probes


class ImportWatcher:
    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name in BEFORE_IMPORT:
            BEFORE_IMPORT[name]()
        if name not in PATCHES:
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path)
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_patch(module: object) -> None:
            del spec.loader.exec_module
            execute(module)
            PATCHES[name](module)

        spec.loader.exec_module = execute_and_patch
        return spec


def hand_over() -> None:
    """Leaves the path as it would be without the probes, and loads the sitecustomize that this one hid."""
    sys.path[:] = [folder for folder in sys.path if os.path.dirname(folder) != fix_me_report.PROBES]
    this = sys.modules.pop("sitecustomize")
    try:
        import sitecustomize  # noqa: F401
    except ImportError:
        sys.modules["sitecustomize"] = this


load_probes()
BEFORE_IMPORT["tox"] = pass_through_tox
PATCHES["coverage.inorout"] = hide_from_coverage
sys.meta_path.insert(0, ImportWatcher())
# A script that starts the runner, such as tox, needs the launcher that was taken off its PATH.
os.environ["PATH"] = os.path.join(fix_me_report.PROBES, "bin") + os.pathsep + os.environ.get("PATH", os.defpath)
# The command may have replaced PYTHONPATH, and only this probe is put back there.
if "FIX_ME_COVERAGE" in os.environ:
    sys.path.insert(0, os.path.join(os.environ["FIX_ME_COVERAGE"], "python"))
hand_over()
