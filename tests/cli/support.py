"""What the command-level tests share. The environment variable TRACEFOLD names the command."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

TRACEFOLD = os.path.abspath(os.environ.get("TRACEFOLD", "build/tracefold"))
ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests/programs"
# The system's own LLVM, unless LLVM_VERSION names another.
LLVM_SUFFIX = f"-{os.environ['LLVM_VERSION']}" if "LLVM_VERSION" in os.environ else ""
CLANG, CLANGXX = "clang" + LLVM_SUFFIX, "clang++" + LLVM_SUFFIX


def tool(*command, **options):
    """Runs another program, which must succeed, and returns what it printed."""
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True, errors="replace",
                            timeout=300, **options)
    if result.returncode:
        raise AssertionError(f"{command} failed with status {result.returncode}:\n{result.stderr}")
    return result.stdout


def run(*arguments, status=0, **options):
    """Runs tracefold and checks its exit status. The result has stdout and stderr."""
    options.setdefault("text", True)
    result = subprocess.run([TRACEFOLD, *map(str, arguments)], capture_output=True, timeout=300, **options)
    if result.returncode != status:
        raise AssertionError(f"tracefold {arguments} exited with {result.returncode}, not {status}:\n{result.stderr}")
    return result


def run_json(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def folded(*arguments):
    """The profile, as {"outer;inner": self cost}."""
    lines = run("export", "--format", "folded", *arguments).stdout.splitlines()
    return {path: int(cost) for path, cost in (line.rsplit(" ", 1) for line in lines)}


class Case(unittest.TestCase):
    """Each class has a scratch folder, cls.folder."""
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory(prefix="tracefold-test-")
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name).resolve()
