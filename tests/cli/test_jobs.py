"""No result depends on the number of cores, or on other queries. ThreadSanitizer watches these runs too."""
from pathlib import Path

import xray_files as xray
from hwpmc_support import Log, Machine
from recording import RecordingCase
from support import TRACEFOLD, folded, tool

VIEWS = ["info", "top", "top --inline --metric time", "stack", "find --function compare -b -c 3",
         "account --inline --slowest 5 --json", "calls --depth 9", "calls --min-duration 50us", "dump -f -c 300000",
         "dump -c 300000 -e -t", "dump -f -c 300000 -j -r", "dump -a --to 400000 --function compare -J",
         *(f"export --format {form}" for form in ("pprof", "html", "callgrind", "lcov", "dot --edge-label med",
                                                  "perfetto --max-size 2MB", "folded --metric calls", "bolt"))]


class Jobs(RecordingCase):
    def assert_same(self, *arguments):
        alone, together = (self.tracefold(*arguments, "--jobs", jobs, text=False) for jobs in (1, 5))
        self.assertTrue(alone.stdout)
        self.assertTrue(alone.stdout == together.stdout, arguments)
        self.assertEqual(alone.stderr, together.stderr)

    def side_by_side(self, path):
        return tool(Path(TRACEFOLD).parent / "tests/side_by_side", path, **self.place).strip()

    def test_views_of_a_threaded_program(self):
        self.record(self.build("sorting.c"))
        self.assertGreater((self.folder / "perf.data").stat().st_size, 2**21)
        for view in VIEWS:
            self.assert_same(*view.split())

    def test_many_threads_query_one_recording(self):
        # A static program spares each query the C library's debug file.
        self.record(self.build("sorting.c", "-static", "-DCOUNT=500"))
        self.assertEqual(self.side_by_side("perf.data"), "17 of 17")

    def test_logs_and_merges(self):
        calls = [(xray.ENTER, 1, 10), (xray.ENTER, 2, 20), (xray.EXIT, 2, 50), (xray.EXIT, 1, 100)]
        (self.folder / "log").write_bytes(xray.basic([(tid, calls) for tid in range(1, 40)]))
        self.assert_same("account", "log")
        self.assert_same("export", "--format", "html", "log")
        self.assert_same("merge", *["log"] * 20)
        self.assertEqual(self.side_by_side("log"), "11 of 17")

    def test_samples_are_counted_on_a_second_core(self):
        machine = Machine(self.folder / "root")
        paths = {f"main;{'walk;' * depth}copy": depth for depth in range(1, 150)}
        log = Log(machine).samples(paths).save(self.folder / "log.pmc")
        self.assert_same("export", "--format", "pprof", "--sysroot", machine.root, log)
        self.assertEqual(folded("--sysroot", machine.root, "--jobs", 2, log), paths)
        self.assertEqual(self.side_by_side(log), "5 of 17")
