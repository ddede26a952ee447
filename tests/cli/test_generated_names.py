"""Names for generated code, from perf-PID.map."""
import shutil

from names_support import SOURCES, NamesCase, own_costs
from packets import psb, tsc
from perf_writer import CPU_DESCRIPTION, PID, PerfCase, jit_load, jitdump, visit
from support import run, run_json


class Recorded(NamesCase):
    def test_names_move_with_the_recording(self):
        self.record(self.build("here/p", SOURCES / "jit.c"))
        map_file, = self.scratch.glob("perf-*.map")
        self.assertIn("have the runtime write /tmp/perf-PID.map", run("top", "here/p.data").stderr)
        shutil.move(map_file, *self.scratch.glob("here/p.data.jit-*"))
        shutil.move("here", "there")

        self.assertEqual(run("top", "there/p.data").stderr, "")
        wanted = {"JS:first node_modules/@scope/a.js": 200000, "second": 400000, "third": 600000, "[generated]": 2000}
        self.assertLessEqual(wanted.items(), own_costs("there/p.data").items())
        row, = run_json("account", "there/p.data", "--metric", "instructions", "--function", "third")["functions"]
        self.assertEqual(row["count"], 1)


class Reuse(PerfCase):
    AT = 0x7000000

    def names(self, loads, lines):
        """Each load is (offset, instructions), and runs before the next comes."""
        self.save(jitdump(*(jit_load(100 * n + 100, self.AT + at, "[generated]", size - 1)
                            for n, (at, size) in enumerate(loads))), f"jit-{PID}.dump")
        text = "".join(f"{self.AT + at:x} {size:x} {name}\n" for at, size, name in lines)
        self.save(text.encode(), f"perf-{PID}.map")
        recording = self.recording()
        recording.mmap("//anon", self.AT, 0x100000)
        visits = (tsc(100 * n + 150) + visit(self.AT + at) for n, (at, _) in enumerate(loads))
        recording.auxtrace(psb(50) + b"".join(visits))
        return self.ran(self.save(recording))

    def test_an_address_keeps_the_name_of_its_time(self):
        self.assertEqual(self.names([(0, 1), (0, 2), (0, 3)], [(0, 8, "a"), (0, 8, "b"), (0, 8, "c")]),
                         ["a", "b", "b", "c", "c", "c"])

    def test_each_function_has_several_loads(self):
        self.assertEqual(self.names([(0, 1), (8, 1), (0, 2), (8, 2), (0, 3)], [(0, 16, name) for name in "abc"]),
                         list("aabbbbccc"))

    def test_code_that_is_patched_keeps_its_name(self):
        self.assertEqual(self.names([(0, 1), (0, 2)], [(0, 8, "a"), (8, 8, "b")]), ["a"] * 3)

    def test_a_function_that_never_ran_is_passed_over(self):
        self.assertEqual(self.names([(16, 1), (0, 1)], [(0, 8, "idle"), (0, 8, "a"), (16, 8, "b")]), ["b", "a"])

    def test_a_map_that_the_recorder_did_not_keep_is_another_process(self):
        self.save(jitdump(jit_load(100, self.AT, "[generated]", 0)), f"jit-{PID}.dump")
        self.save(f"{self.AT:x} 8 named\n".encode(), f"root/tmp/perf-{PID}.map")
        for notes, name in ("", "named"), ("; jitdumps: abcdef", "[generated]"):
            recording = self.recording()
            recording.features[CPU_DESCRIPTION] = recording.string("Emulated by tracefold" + notes)
            recording.mmap("//anon", self.AT, 0x1000)
            recording.auxtrace(psb(150) + visit(self.AT))
            self.assertEqual(self.ran(self.save(recording), "--sysroot", self.scratch / "root"), [name])

    def test_a_load_spans_functions(self):
        self.assertEqual(self.names([(0, 4)], [(1, 1, "a"), (2, 8, "b")]), ["[generated]", "a", "b", "b"])
