"""mypy is compiled and cannot be patched, but its verbose log names the files that it checks."""
import os
import sys

from fix_me_report import Report, hide_probes, new_report_path


def record() -> None:
    """Runs mypy again with this process's arguments, records its output and exits."""
    if Report.is_open or {"--version", "-V", "--help", "-h"} & set(sys.argv):
        return
    import subprocess

    hide_probes()
    with open(new_report_path("mypy"), "wb", buffering=0) as report:
        report.write(os.getcwdb() + b"\n")
        command = [sys.executable, "-m", "mypy", "--verbose"] + sys.argv[1:]
        mypy = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        lines = mypy.stdout.splitlines(keepends=True)
        shown = [line for line in lines if line.strip() and not line.startswith(b"LOG:")]
        sources = [line for line in lines if b"Found source:" in line]
        report.write(b"".join(sources + shown) + b"\nexit %d\n" % mypy.returncode)
    sys.stdout.buffer.write(b"".join(shown))
    sys.exit(mypy.returncode)


BEFORE_IMPORT = {"mypy.__main__": record}
