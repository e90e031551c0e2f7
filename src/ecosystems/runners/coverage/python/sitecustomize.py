"""Records which lines of the wanted files run, with the interpreter's own tracing. It runs on Python 3.5 and later."""
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
COVERAGE = os.path.dirname(HERE)
# Tests may replace any of these.
os_open, os_write, os_close, realpath = os.open, os.write, os.close, os.path.realpath


def lines_of(name: str) -> list:
    with open(os.path.join(COVERAGE, name), "rb") as file:
        return [os.fsdecode(line) for line in file.read().splitlines()]


ROOT = lines_of("root")[0]
WANTED = {os.path.join(ROOT, path): place for place, path in enumerate(lines_of("wanted"))}
NAMES = {os.path.basename(path) for path in WANTED}
RECORD = os.path.join(COVERAGE, "ran", "python")
places = {}
seen = set()


def place_of(filename: str) -> object:
    if filename not in places:
        places[filename] = WANTED.get(realpath(filename)) if filename.rpartition("/")[2] in NAMES else None
    return places[filename]


def record(place: int, line: int) -> None:
    """Writes at once, so that a process which is killed, or which forks, loses nothing."""
    if line and (place, line) not in seen:
        seen.add((place, line))
        descriptor = os_open(RECORD, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        os_write(descriptor, b"%d %d\n" % (place, line))
        os_close(descriptor)


def monitor() -> None:
    """From Python 3.12, a line costs nothing after its first run."""
    monitoring = sys.monitoring

    def on_line(code: object, line: int) -> object:
        place = place_of(code.co_filename)
        if place is not None:
            record(place, line)
        return monitoring.DISABLE

    # The other numbers are meant for debuggers, coverage.py and profilers.
    tool = 4
    monitoring.use_tool_id(tool, "fix-me")
    monitoring.register_callback(tool, monitoring.events.LINE, on_line)
    monitoring.set_events(tool, monitoring.events.LINE)


def trace() -> None:
    import threading

    def on_line(frame: object, event: str, _argument: object) -> object:
        if event == "line":
            record(places[frame.f_code.co_filename], frame.f_lineno)
        return on_line

    def on_call(frame: object, _event: str, _argument: object) -> object:
        return None if place_of(frame.f_code.co_filename) is None else on_line

    def take_back(_frame: object, _event: str, _argument: object) -> None:
        sys.settrace(on_call)
        sys.setprofile(None)

    def on_audit(event: str, _arguments: tuple) -> None:
        # A thread has one tracer, and the project's own coverage tool is about to take it.
        if event == "sys.settrace" and sys.getprofile() is None:
            sys.setprofile(take_back)

    threading.settrace(on_call)
    sys.settrace(on_call)
    if hasattr(sys, "addaudithook"):
        sys.addaudithook(on_audit)


def hand_over() -> None:
    """Stays on the path of child processes, leaves this one's, and loads the sitecustomize that this one hid."""
    inherited = [folder for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if folder]
    os.environ["PYTHONPATH"] = os.pathsep.join(inherited + ([] if HERE in inherited else [HERE]))
    sys.path[:] = [folder for folder in sys.path if folder != HERE]
    this = sys.modules.pop("sitecustomize")
    # Its functions need the module to outlive its name.
    sys.modules["fix_me_coverage"] = this
    try:
        import sitecustomize  # noqa: F401
    except ImportError:
        sys.modules["sitecustomize"] = this


if any(name.endswith(".py") for name in NAMES):
    if hasattr(sys, "monitoring"):
        monitor()
    else:
        trace()
hand_over()
