"""Listens to the result of the outermost TextTestRunner, which Django's runner uses too."""
import os
import sys

from fix_me_report import Report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Callable
    from unittest import TestCase, TestProgram, TestResult, TestSuite, TextTestRunner


def patch(main_module: "ModuleType") -> None:
    runner_class = main_module.runner.TextTestRunner
    run = runner_class.run
    create_tests = main_module.TestProgram.createTests

    def run_with_probe(runner: "TextTestRunner", suite: "TestSuite") -> "TestResult":
        if Report.is_open:
            return run(runner, suite)
        probe = Probe(suite)
        make_result = runner._makeResult
        runner._makeResult = lambda: probe.listen(make_result())
        runner.failfast = False
        finished = False
        try:
            result = run(runner, suite)
            finished = not result.shouldStop
            return result
        finally:
            del runner._makeResult
            probe.report.close(finished)

    def create_tests_with_probe(program: "TestProgram", *args: object, **options: object) -> None:
        try:
            create_tests(program, *args, **options)
        except Exception:
            if not Report.is_open:
                Report("unittest").error(None, [], describe(sys.exc_info()))
            raise

    runner_class.run = run_with_probe
    main_module.TestProgram.createTests = create_tests_with_probe


def describe(error: tuple) -> str:
    import traceback

    # Django's parallel runner can hand over a stand-in for the traceback.
    trace = error[2] if hasattr(error[2], "tb_frame") else None
    return "".join(traceback.format_exception(error[0], error[1], trace))


def flatten(suite: "TestSuite | TestCase") -> "list[TestCase]":
    return [test for part in suite for test in flatten(part)] if hasattr(suite, "__iter__") else [suite]


def locate(test: "TestCase") -> "tuple[str | None, list[str]]":
    doctest = getattr(test, "_dt_test", None)
    module = type(test).__module__
    file = doctest.filename if doctest else getattr(sys.modules.get(module), "__file__", None)
    name = test.id()[len(module) + 1 :].split(".", 1) if test.id().startswith(module + ".") else [test.id()]
    return file and os.path.abspath(file), ["::".join(name)]


class Probe:
    def __init__(self, suite: "TestSuite") -> None:
        self.report = Report("unittest")
        # Located now, before a test can change the working folder.
        self.places = {test.id(): locate(test) for test in flatten(suite) if hasattr(test, "id")}
        self.status = None  # type: str | None
        self.failures = []  # type: list[str]

    def listen(self, result: "TestResult") -> "TestResult":
        listeners = {
            "startTest": self.start,
            "stopTest": self.stop,
            "addSuccess": lambda test: setattr(self, "status", "passed"),
            "addSkip": self.skip,
            "addExpectedFailure": self.skip,
            "addUnexpectedSuccess": lambda test: self.failures.append("AssertionError: unexpected success"),
            "addError": self.fail,
            "addFailure": self.fail,
            "addSubTest": lambda test, subtest, error: error and self.fail(test, error),
        }
        for name, listener in listeners.items():
            setattr(result, name, self.chain(listener, getattr(result, name)))
        return result

    @staticmethod
    def chain(listener: "Callable[..., object]", method: "Callable[..., object]") -> "Callable[..., object]":
        def both(*args: object) -> object:
            listener(*args)
            return method(*args)

        return both

    def place(self, test: "TestCase") -> "tuple[str | None, list[str]]":
        return self.places.get(test.id()) or locate(test)

    def start(self, test: "TestCase") -> None:
        self.status, self.failures = None, []
        if type(test).__module__ != "unittest.loader":
            self.report.started(*self.place(test))

    def skip(self, test: "TestCase", reason: object) -> None:
        self.status = "skipped"

    def fail(self, test: "TestCase", error: tuple) -> None:
        if type(test).__name__ != "_ErrorHolder":
            self.failures.append(describe(error))
            return
        # A failure of a class's or module's fixture is called, say, "setUpClass (module.Class)".
        owner = test.id().partition("(")[2].rstrip(")") + "."
        for test_id, place in self.places.items():
            if test_id.startswith(owner):
                self.report.result(*place, status="failed", message=describe(error))

    def stop(self, test: "TestCase") -> None:
        message = "\n".join(self.failures)
        # The loader stands in a test of its own for a module that it could not import.
        if type(test).__module__ == "unittest.loader":
            if message:
                self.report.error(None, [], message)
        elif message or self.status:
            self.report.result(*self.place(test), status="failed" if message else self.status, message=message)
        self.status, self.failures = None, []


PATCHES = {"unittest.main": patch}
