"""Stands in for `perf record` on a machine with Intel PT, by the rules of perf and of Linux's perf_mmap().

The machine is the folder TRACEFOLD_SYSTEM_ROOT: its /proc and /sys, and machine.json for the rest. Each run adds its
arguments to the file `calls` there, and each snapshot adds what the file `progress` holds to `snapshots`.
"""
import json
import os
import resource
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(os.environ["TRACEFOLD_SYSTEM_ROOT"])
MACHINE = json.loads((ROOT / "machine.json").read_text())
OPTIONS = {"--mmap-pages", "--kcore", "--no-bpf-event", "--no-buildid", "--no-buildid-cache", "--snapshot", "--pid",
           "--max-size", "--control"}


def refuse(message, status=255):
    print(message, file=sys.stderr)
    sys.exit(status)


def setting(name):
    return int((ROOT / "proc/sys/kernel" / name).read_text())


def append(name, value):
    with open(ROOT / name, "a") as file:
        print(json.dumps(value), file=file)


def parse(words):
    options = {}
    while words and (word := words.pop(0)) != "--":
        name, _, value = word.partition("=")
        if name not in OPTIONS | {"-e", "-o"}:
            refuse(f"  Error: unknown option `{name}'", 129)
        options[name] = value if name in OPTIONS else words.pop(0)
    return options, words


def open_events(options):
    paranoid, is_root = setting("perf_event_paranoid"), MACHINE["is_root"]
    if not is_root and (paranoid > 2 or (paranoid > 1 and options["-e"].endswith("k"))):
        refuse("Error:\nAccess to performance monitoring and observability operations is limited.\n"
               f"perf_event_paranoid setting is {paranoid}:")
    if MACHINE["pmu"] == "refuses":
        refuse("Error:\nThe sys_perf_event_open() syscall returned with 95 (Operation not supported) for event.")
    if "--pid" in options and not Path("/proc", options["--pid"]).exists():
        refuse("Couldn't create thread/CPU maps: No such process")

    record_pages, trace_pages = map(int, options["--mmap-pages"].split(","))
    if trace_pages & (trace_pages - 1) or trace_pages < (1 if "--snapshot" in options else 2):
        refuse("Invalid mmap size for Intel Processor Trace: must be at least 8KiB and a power of 2", 234)
    free = max(setting("perf_event_mlock_kb") // 4 * MACHINE["cpus"] - MACHINE["pages_in_use"], 0)
    pinned = (1 + record_pages + trace_pages) * MACHINE["cpus"] - free
    if pinned > resource.getrlimit(resource.RLIMIT_MEMLOCK)[0] // 4096 and paranoid >= 0 and not is_root:
        refuse("Permission error mapping pages.\nConsider increasing /proc/sys/kernel/perf_event_mlock_kb,")


def create_output(options):
    """As perf does, before it knows whether it can record."""
    path = Path(options["-o"])
    if path.exists() and path.stat().st_size:
        path.rename(f"{path}.old")
    if "--kcore" in options:
        if not MACHINE["is_root"]:
            refuse("ERROR: kcore is not readable.")
        (path / "kcore_dir").mkdir(parents=True)
        (path / "kcore_dir/kallsyms").touch()
        path /= "data"
    path.touch()
    return path


def is_running(pid):
    try:
        return Path("/proc", pid, "stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


class Session:
    def __init__(self, options):
        self.options, self.signal = options, 0
        self.has_trace = options.get("--snapshot", "e") == "e"
        self.control = [int(options["--control"].split(",")[1])] if "--control" in options else []
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, lambda number, _: setattr(self, "signal", number))
        signal.signal(signal.SIGUSR2, lambda *_: self.snapshot())

    def snapshot(self):
        if "--snapshot" in self.options:
            time.sleep(0.02)  # A program that has not been stopped gets further.
            self.has_trace = True
            progress = ROOT / "progress"
            append("snapshots", progress.read_text().split("\n")[-2] if progress.exists() else "")

    def serve(self):
        for descriptor in select.select(self.control, [], [], 0.01)[0]:
            command = os.read(descriptor, 64)
            if command in (b"ping\n", b"snapshot\n"):
                os.write(descriptor, b"ack\n\0")
            if command == b"snapshot\n":
                self.snapshot()
            if not command:
                self.control = []

    def run(self, command):
        """Returns the exit status, or less than 0 for a signal."""
        try:
            child = subprocess.Popen(command) if command else None
        except OSError as error:
            refuse(f"Workload failed: {error.strerror}")
        while not self.signal and (child.poll() is None if child else is_running(self.options["--pid"])):
            self.serve()
        if child:
            child.terminate()
            return child.wait()
        return -self.signal


def main():
    append("calls", sys.argv[1:])
    options, command = parse(sys.argv[2:])
    session = Session(options)
    output = create_output(options)
    open_events(options)
    status = session.run(command)
    output.write_bytes((ROOT / ("traced" if session.has_trace and MACHINE["pmu"] == "works" else "bare")).read_bytes())
    if status < 0:
        signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    sys.exit(status)


if __name__ == "__main__":
    main()
