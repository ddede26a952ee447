"""A program with known call paths, and perf to sample it."""
import functools
import os
import subprocess
import unittest

from skips import NO_PERF_EVENTS
from support import PROGRAMS, tool

RECORD = ["perf", "record", "-q", "--no-buildid-cache", "--no-bpf-event", "-e", "cpu-clock"]
if os.geteuid():
    RECORD.append("--user-callchains")  # Some kernels refuse any other chains to an ordinary user.


@functools.cache
def refusal():
    result = subprocess.run([*RECORD, "-o", "-", "true"], capture_output=True)
    return result.stderr.decode(errors="replace").strip() or "no message" if result.returncode else None


def require_perf():
    if refusal():
        raise unittest.SkipTest(f"{NO_PERF_EVENTS} (is perf_event_open refused?): {refusal()}")


def build_busy(path, *flags):
    tool("gcc", "-g", "-O1", *flags, PROGRAMS / "samples/busy.c", "-o", path)
    return path
