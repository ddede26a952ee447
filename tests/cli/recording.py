"""Building the programs of tests/programs/record, recording them, and reading the result with perf."""
import json
import os
import re
import subprocess
from collections import defaultdict

from support import PROGRAMS, Case, run, tool


def summarise(addresses):
    """The count and hash that `record --truth` gives for these addresses."""
    value = 0
    for address in addresses:
        value = (value * 1099511628211 + address) % 2**64
    return len(addresses), value


class RecordingCase(Case):
    """The scratch folder is also the home, so that the user's build-id cache is left alone."""

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.place = {"cwd": cls.folder, "env": {**os.environ, "HOME": str(cls.folder)}}

    @classmethod
    def build(cls, source, *flags, name=None):
        program = cls.folder / (name or source.split(".")[0])
        tool("cc", "-O1", "-g", "-D_GNU_SOURCE", "-pthread", *flags, PROGRAMS / "record" / source, "-o", program)
        return program

    def tracefold(self, *arguments, **options):
        return run(*arguments, **{**self.place, **options})

    def record(self, *command, options=(), **run_options):
        return self.tracefold("record", "--emulate", "--truth", "truth", *options, "--", *command, **run_options)

    def truth(self):
        rows = map(str.split, (self.folder / "truth").read_text().splitlines())
        return {int(tid): (int(count), int(value, 16)) for _, tid, count, value in rows if int(count)}

    def threads(self):
        return self.info()["threads"]

    def info(self):
        return json.loads(self.tracefold("info", "--json").stdout)

    def addresses_by_perf(self, path="perf.data"):
        text = tool("perf", "script", "-i", path, "--itrace=i1ie", "-F", "tid,ip", **self.place)
        self.assertEqual(re.findall(".*error.*", text)[:3] if "error" in text else [], [])
        threads, words = defaultdict(list), iter(text.split())
        for tid, address in zip(words, words):
            threads[int(tid)].append(int(address, 16))
        return threads

    def addresses(self, tid, path="perf.data"):
        text = self.tracefold("dump", path, "--tid", tid, "-f", "-a", "-r").stdout
        self.assertNotIn("error", text)
        return [int(address, 16) for address in re.findall(r"\d+: (0x\w+)", text)]

    def assert_decodes(self):
        """Each thread has no gap, and the count that the recorder made. For what is too long to list."""
        threads = self.threads()
        self.assertEqual(sum(thread["errors"]["totalCount"] for thread in threads), 0)
        counts = {thread["tid"]: thread["instructionsCount"] for thread in threads}
        self.assertEqual({tid: count for tid, count in counts.items() if count},
                         {tid: count for tid, (count, _) in self.truth().items()})
        return threads

    def record_as_natively(self, *command):
        """Records the command, which must print and end as it does alone."""
        native = subprocess.run([str(word) for word in command], capture_output=True, text=True, **self.place)
        result = self.record(*command, status=native.returncode)
        self.assertEqual(result.stdout, native.stdout)
        return result

    def assert_exact(self):
        """perf and tracefold both decode what the recorder counted. Returns the threads from `info`."""
        perf_input = "perf.data"
        if b"; jitdumps: " in (self.folder / perf_input).read_bytes():
            perf_input = "injected.data"
            tool("perf", "inject", "--jit", "-i", "perf.data", "-o", perf_input, **self.place)
        truth, by_perf, threads = self.truth(), self.addresses_by_perf(perf_input), self.assert_decodes()
        self.assertEqual({tid: summarise(addresses) for tid, addresses in by_perf.items()}, truth)
        for tid in truth:
            self.assertTrue(self.addresses(tid) == by_perf[tid], f"thread {tid} differs from perf's")
        return threads
