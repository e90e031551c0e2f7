"""Loaded into every Python process of a test command. It attaches a probe when a runner's module is imported.

These files run on Python 3.5 and later, and import little, since they come before the program's own imports.
"""
import os
import sys

import fix_me_mypy
import fix_me_pytest
import fix_me_report
import fix_me_unittest

PATCHES = {
    "_pytest.config": fix_me_pytest.patch,
    "unittest.main": fix_me_unittest.patch,
}


class ImportWatcher:
    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name == "mypy.__main__":
            fix_me_mypy.record()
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


sys.meta_path.insert(0, ImportWatcher())
# A script that starts the runner, such as tox, needs the launcher that was taken off its PATH.
os.environ["PATH"] = os.path.join(fix_me_report.PROBES, "bin") + os.pathsep + os.environ.get("PATH", os.defpath)
hand_over()
