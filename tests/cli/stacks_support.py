"""Building and recording the programs of tests/programs/stacks."""
import os
import re
from pathlib import Path

from packets import MNT, PAD
from support import PROGRAMS, Case, folded, run, run_json, tool

ROUNDS = 1000


def plain(path):
    return [name.split("(")[0] for name in path.split(";")]


def as_from_a_cpu(trace):
    """A copy of a recording without the recorder's hints."""
    copy = Path(f"{trace}.cpu")
    copy.write_bytes(re.sub(re.escape(MNT) + rb"(tracefol|[\xd0\xd1].{7})", PAD * 11, Path(trace).read_bytes(),
                            flags=re.S))
    return copy


class StacksCase(Case):
    def build(self, source, *flags):
        program = self.folder / (source.split(".")[0] + "".join(flags))
        if source.endswith(".go"):
            tool("go", "build", "-o", program, PROGRAMS / "stacks" / source,
                 env={**os.environ, "GOCACHE": str(self.folder / "cache"), "HOME": str(self.folder), "GOPROXY": "off"})
        else:
            tool("g++" if source.endswith(".cpp") else "gcc", *flags, PROGRAMS / "stacks" / source, "-o", program)
        return program

    def record(self, source, flags, options=()):
        program = self.build(source, *flags)
        return program, self.trace(program, options)

    def trace(self, program, options=()):
        trace = f"{program}.data"
        run("record", "--emulate", *options, "-o", trace, "--", program)
        return trace

    def marker_paths(self, trace, *options):
        profile = folded(trace, *options)
        self.assertEqual(sum(profile.values()), run_json("info", trace)["globalStats"]["instructionsCount"])
        return {path: cost for path, cost in profile.items() if plain(path)[-1] in ("marker", "main.marker")}
