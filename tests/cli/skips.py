"""The reasons for which a test may be skipped. tests/run_tests.py fails on any other."""
import os
import unittest

IS_SANITIZED = bool(os.environ.get("TRACEFOLD_SANITIZE"))

# What `./dev test` cannot put right on every machine. A skip's reason starts with one of these.
NO_LLDB = "needs lldb-22, from Debian's security archive"
NO_PERF_EVENTS = "perf cannot record this here"
NO_KERNEL_SAMPLES = "perf may not sample or name the kernel here"
NO_NODE_SYMBOLS = "needs a node that has its symbols"
NO_BREAKPOINTS = "this machine lends no debug registers"
SANITIZED = "a sanitizer needs more address space"


def is_expected(reason):
    return reason.startswith((NO_LLDB, NO_PERF_EVENTS, NO_KERNEL_SAMPLES, NO_NODE_SYMBOLS, NO_BREAKPOINTS)) or (
        IS_SANITIZED and reason == SANITIZED)


def also_without_sanitizer(test):
    """Marks a test or a class that `run_tests.py --marked` runs, which `./dev test` does on a plain build."""
    test.wants_plain_build = True
    return test


def only_without_sanitizer(test):
    return also_without_sanitizer(unittest.skipIf(IS_SANITIZED, SANITIZED)(test))
