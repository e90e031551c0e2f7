"""Writes the records that src/ecosystems/runners/probe-report.ts reads."""
import os

# Bound now, since tests may mock these or fake the file system.
from os import close, getpid, write
from os import open as open_descriptor

PROBES = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def new_report_path(kind: str) -> str:
    return os.path.join(PROBES, "reports", kind + "." + os.urandom(8).hex())


def hide_probes() -> "dict[str, str]":
    """Takes the probes out of the environment, so that runners which the tests start are left alone.

    Returns the variables as they were.
    """
    before = {name: os.environ[name] for name in ("PATH", "PYTHONPATH", "NODE_OPTIONS", "RUBYOPT") if name in os.environ}
    for name, value in before.items():
        if name == "NODE_OPTIONS":
            rest = value.replace('--require "%s/node/preload.cjs"' % PROBES, "").strip()
        elif name == "RUBYOPT":
            rest = value.replace("-r%s/ruby/preload.rb" % PROBES, "").strip()
        else:
            rest = os.pathsep.join(part for part in value.split(os.pathsep) if os.path.dirname(part) != PROBES)
        if rest:
            os.environ[name] = rest
        else:
            del os.environ[name]
    return before


class Report:
    """One run. While it is open, any other run in this process belongs to a test."""

    is_open = False

    def __init__(self, runner: str) -> None:
        from hashlib import sha256
        from json import dumps

        Report.is_open = True
        self.dumps = dumps
        self.sha256 = sha256
        self.process = getpid()
        self.path = new_report_path("probe")
        self.sum = os.path.basename(self.path)
        self.hidden = hide_probes()
        self.write(kind="runner", runner=runner)

    def write(self, **record: object) -> None:
        # A test's forked child may run on through the rest of the suite.
        if getpid() != self.process:
            return
        # Each line starts with a checksum of all before it, which shows any later change.
        line = self.dumps(record)
        self.sum = self.sha256((self.sum + line).encode()).hexdigest()[:16]
        descriptor = open_descriptor(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
        write(descriptor, (self.sum + line + "\n").encode())
        close(descriptor)

    def started(self, file: "str | None", name: "list[str]") -> None:
        self.write(kind="case", file=file, name=name, status="unfinished", interim=True)

    def result(self, file: "str | None", name: "list[str]", status: str, message: str = "") -> None:
        self.write(kind="case", file=file, name=name, status=status, message=message)

    def error(self, file: "str | None", name: "list[str]", message: str) -> None:
        self.write(kind="error", file=file, name=name, message=message)

    def close(self, finished: bool) -> None:
        if finished:
            self.write(kind="end")
        Report.is_open = False
        os.environ.update(self.hidden)
