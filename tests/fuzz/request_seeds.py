"""Makes the inputs that requests.c serves, and a request of each kind for each of them: request_seeds.py FOLDER."""
import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))

from support import PROGRAMS, ROOT, run, run_json, tool  # noqa: E402
from xray_files import ARGUMENT, ENTER, ENTER_ARGS, EXIT, basic  # noqa: E402

TOKEN = "0123456789abcdef0123456789abcdef"
CALLS = [(ENTER, 1, 100), (ENTER_ARGS, 2, 110), (ARGUMENT, 2, 42), (EXIT, 2, 150), (ENTER, 2, 150), (EXIT, 2, 990)]
OF_PROFILE = "flame", "inverted", "chains", "functions", "source", "latencies"
WAYS = "caller", "callee", "next", "previous", "nextCall", "previousCall"


def make_inputs(folder):
    """Returns a thread and a function of each. Static programs keep the traces small, and so the questions quick."""
    for name, source, *arguments in (("calls", PROGRAMS / "record/fibonacci.c", 9),
                                     ("threads", ROOT / "bench/programs/shapes.c", "threads", 2)):
        # A new recording would have other tids and times than the requests that earlier runs kept.
        if not (folder / f"{name}.data").exists():
            tool("cc", "-O1", "-g", "-static", "-pthread", source, "-o", folder / name)
            run("record", "--emulate", "-o", f"{name}.data", "--", f"./{name}", *arguments, cwd=folder,
                env={"HOME": str(folder), "PATH": os.environ["PATH"]})
        threads = run_json("info", folder / f"{name}.data")["threads"]
        yield threads[-1]["tid"], "fibonacci" if name == "calls" else "unit"
    (folder / "log.xray").write_bytes(basic([(1, CALLS), (2, CALLS[1:])]))
    yield 1, "#2"
    (folder / "stacks.folded").write_text("main;parse 150\nmain;render;copy 500\n")
    yield 1, "parse"


def paths_for(tid, function):
    yield from ("", "api/progress", "api/heading", "api/health", "api/tracks", "api/tracks axis items")
    for selection in "", f" tid {tid} from 100 to 900000", f" tid {tid} fromId 10 toId 2000":
        yield from (f"api/{question}{selection}" for question in OF_PROFILE)
    for axis in "", " axis items":
        yield f"api/timeline tracks 0 rows 0-39 from 0 to 9000000 width 1600{axis}"
        yield f"api/timeline tracks 0,1 rows 0-3,2-7 from 100 to 900 width 300{axis}"
        yield f"api/instructions tid {tid} from 100 to 900{axis}"
        yield f"api/call tid {tid} id 3 at 10 depth 1{axis}"
    yield from (f"api/call tid {tid} id 500 way {way}" for way in WAYS)
    yield f"api/call tid {tid} id 1 function {function} way nextCall"
    yield f"api/instructions tid {tid} id 500 count 50"
    yield f"api/lines tid {tid} id 500 ids 100 depth 2"
    yield f"api/explain tid {tid} id 500 function {function}"


def make(folder):
    (folder / "seeds").mkdir(parents=True, exist_ok=True)
    for place, (tid, function) in enumerate(make_inputs(folder)):
        for number, path in enumerate(paths_for(tid, function)):
            request = f"GET {('localhost', '127.0.0.1:8123')[number % 2]} /{TOKEN}/{path}".replace(" ", "\n")
            (folder / "seeds" / f"{place}-{number}").write_bytes(bytes([place]) + request.encode())


if __name__ == "__main__":
    make(Path(sys.argv[1]).resolve() / "view-requests")
