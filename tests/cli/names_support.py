"""Building and recording the programs of tests/programs/names."""
import os
from collections import Counter
from unittest import mock

from support import PROGRAMS, Case, folded, run, tool

SOURCES = PROGRAMS / "names"


def own_costs(*arguments):
    """{function: self cost}, to the nearest hundred, which leaves the loops of work.h."""
    costs = Counter()
    for path, cost in folded(*arguments).items():
        costs[path.rsplit(";", 1)[-1]] += cost
    return {name: round(cost, -2) for name, cost in costs.items()}


class NamesCase(Case):
    def setUp(self):
        self.scratch = self.folder / self.id()
        self.scratch.mkdir()
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.scratch)
        self.enterContext(mock.patch.dict(os.environ, PERF_BUILDID_DIR=str(self.scratch / "cache")))

    def write(self, name, data):
        path = self.scratch / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return path

    def build(self, name, *arguments, compiler="gcc"):
        (self.scratch / name).parent.mkdir(exist_ok=True)
        tool(compiler, "-O2", "-g", "-I", SOURCES, *arguments, "-o", name)
        return self.scratch / name

    def record(self, program, *arguments, options=()):
        run("record", "--emulate", *options, "-o", f"{program}.data", "--", program, *arguments)
        return f"{program}.data"
