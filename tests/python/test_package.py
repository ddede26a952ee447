"""The Python package, against the command and the C headers."""
import contextlib
import ctypes
import gc
import io
import json
import os
import random
import re
import runpy
from collections import Counter

import numpy
import tracefold
from support import PROGRAMS, ROOT, Case, folded, run, run_json, tool
from tracefold import CallKind, Kind, Metric, Profile, _library, _signatures, _structs, _wording

# The sanitizer's runtime is for this process, not for the tools that it starts.
os.environ.pop("LD_PRELOAD", None)
HEADERS = "".join(path.read_text() for path in (ROOT / "include/tracefold").iterdir())


class Package(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.path = cls.folder / "perf.data"
        tool("gcc", "-g", PROGRAMS / "stacks/long_jump.c", "-o", cls.folder / "program")
        run("record", "--emulate", "-o", cls.path, "--", cls.folder / "program")

    def setUp(self):
        self.trace = self.enterContext(tracefold.open(self.path))
        self.thread, = self.trace.threads

    def test_layouts_and_enums_equal_the_headers(self):
        structs = {name: kind for name, kind in vars(_structs).items() if hasattr(kind, "_fields_")}
        self.assertEqual({*structs, "item", "call_event"}, set(re.findall(r"^struct trf_(\w+) \{", HEADERS, re.M)))
        checks = [f"TRF_REMEDY_{name} == {value}" for name, (value, _) in _wording.WORDS.items()]
        checks += [f"TRF_EDGE_{edge.name} == {edge.value}" for edge in tracefold.Edge]
        for name, kind in {**structs, "item": tracefold.Item, "call_event": tracefold.CallEvent}.items():
            checks.append(f"sizeof(struct trf_{name}) == {ctypes.sizeof(kind)}")
            checks += [f"offsetof(struct trf_{name}, {field}) == {getattr(kind, field).offset}"
                       for field, _ in kind._fields_ if field != "spare"]
        for prefix, enum in ("ITEM", Kind), ("CALL", CallKind), ("EVENT", tracefold.Event), ("GAP", tracefold.Gap):
            checks += [f"TRF_{prefix}_{member.name} == {member.value}" for member in enum]
        checks += [f"TRF_EVENT_COUNT == {len(tracefold.Event)}", f"TRF_GAP_COUNT == {len(tracefold.Gap)}",
                   f"TRF_ERROR_STOPPED == {len(_library.EXCEPTIONS)}"]
        tool("gcc", "-fsyntax-only", "-I", ROOT / "include", "-xc", "-", input="#include <tracefold/tracefold.h>\n"
             + "".join(f'_Static_assert({check}, "{check}");\n' for check in checks))

    def test_every_exported_call_is_bound(self):
        exported = re.findall(r" T trf_(\w+)", tool("nm", "-D", "--defined-only", _library.library._name))
        self.assertCountEqual(_signatures.SIGNATURES, exported)
        for name, parameters in re.findall(r"^TRF_API [^(]*?trf_(\w+)\((.*?)\);", HEADERS, re.M | re.S):
            count = 0 if parameters == "void" else len(parameters.split(","))
            self.assertEqual(len(_signatures.SIGNATURES[name]), 1 + count, name)
        # The package gets what these give by other calls: from the item, prepare(), search() and prepare(stacks=True).
        sources = "".join(path.read_text() for path in (ROOT / "python/tracefold").glob("*.py"))
        self.assertEqual(set(exported) - set(re.findall(r"library\.trf_(\w+)", sources)),
                         {"cursor_address", "cursor_event", "cursor_sync_offset", "trace_decode", "search_open",
                          "trace_follow_stacks"})

    def test_bulk_reads_equal_dump(self):
        listed = re.findall(r"(\d+): (0x\w+)", run("dump", "-f", "-a", "-r", self.path).stdout)
        items = numpy.concatenate([numpy.array(batch) for batch in self.thread.cursor(forwards=True).batches(1000)])
        self.assertEqual(len(items), self.thread.stats().items)
        ran = items[items["kind"] == Kind.INSTRUCTION.value]
        self.assertEqual(ran[["id", "value"]].tolist(), [(int(id), int(address, 16)) for id, address in listed])
        self.assertEqual(numpy.asarray(self.thread.cursor().read(50)).tobytes(), items[:-51:-1].tobytes())

    def test_seeks_places_and_stacks_equal_the_commands(self):
        cursor = self.thread.cursor()
        for id in random.Random(1).sample(range(100, cursor.position - 100), 3):
            shown, = run_json("dump", "-f", "-t", "-c", 1, "-i", id, self.path)
            cursor.go_to_id(shown["id"])
            self.assertEqual(cursor.item.value, int(shown["loadAddress"], 16))
            self.assertEqual(cursor.location.inlined or cursor.location.symbol, shown["symbol"])
            self.assertAlmostEqual(cursor.time_ns, float(shown["timestamp_ns"]), 3)
            self.assertEqual([frame.function for frame in cursor.stack()],
                             [frame["function"] for frame in run_json("stack", "-i", shown["id"], self.path)["frames"]])
        cursor.go_to_time(time := cursor.time_ns)
        self.assertEqual(cursor.time_ns, time)
        self.assertIsNone(cursor.cpu)
        self.assertFalse(cursor.seek(1, os.SEEK_END))
        self.assertTrue(cursor.next())
        self.assertEqual(cursor.position, self.thread.stats().items - 1)
        cursor.seek(2)
        self.assertEqual([item.id for item in cursor], [2, 1, 0])

    def test_find_calls_and_account_agree(self):
        found = [item.id for item in self.thread.cursor(forwards=True).find(function="marker")]
        self.assertEqual(found, [item["id"] for item in run_json("find", "--function", "marker", "-a", self.path)])
        with self.thread.calls() as calls:
            entries = Counter(event.function for event in calls if event.kind == CallKind.ENTER)
            self.assertEqual([count for number, count in entries.items() if calls.function(number).name == "marker"],
                             [1000])
        row, = self.trace.account("marker", untimed=True)
        self.assertEqual((row.function.name, row.calls, row.clock.is_time), ("marker", 1000, False))

    def test_calls_go_on_after_a_loop_is_left(self):
        calls = self.thread.calls()
        parts = [next(iter(calls)), *calls.read(2), *calls]
        self.assertEqual([event.id for event in parts], [event.id for event in self.thread.calls()])

    def test_values_that_c_would_cut_are_refused(self):
        self.assertRaises(tracefold.ArgumentError, tracefold.open, f"{self.path}\0more")
        self.assertRaises(tracefold.ArgumentError, tracefold.Profile().add, 0, ("samples", "count"), 1, pid=2**64 + 5)

    def test_profiles(self):
        profile = self.trace.profile()
        self.assertEqual({";".join(stack): cost for stack, cost in profile.stacks().items()}, folded(self.path))
        self.assertEqual(profile.costs(inclusive=True)[0], self.thread.stats().instructions)
        self.assertEqual(profile.threads, [(self.thread.pid, self.thread.tid)])
        self.assertEqual(self.trace.export("folded", ids=(500, 900)).decode(),
                         run("export", "--format", "folded", "--from", 500, "--to", 900, self.path).stdout)
        twice = Profile.merge([Profile.load(self.path), Profile.from_bytes(profile.export())])
        self.assertEqual(twice.stacks("instructions"), profile.stacks() + profile.stacks())

    def test_a_profile_by_hand_keeps_odd_names(self):
        frames = [("caf\udce9\n", "lib"), *[("outer", "")] * 100]
        with Profile() as profile:
            path = profile.intern(frames)
            profile.add(path, Metric("bytes", "count"), 7)
            self.assertEqual((profile.frames(path), profile.metrics), (frames, [("bytes", "count")]))
            self.assertEqual(numpy.asarray(profile.costs()).sum(), 7)

    def test_failures_are_exceptions(self):
        cursor = self.thread.cursor(forwards=True)
        for exception, text, action in [
            (tracefold.FileError, "No such file", lambda: tracefold.open(self.folder / "none")),
            (tracefold.InputError, "is a program", lambda: tracefold.open(self.folder / "program")),
            (tracefold.UnavailableError, "no metric", lambda: self.trace.profile("joules")),
            (tracefold.NoItemError, "", lambda: cursor.go_to_id(2**60)),
            (tracefold.WrongKindError, "", lambda: cursor.error),
            (tracefold.ArgumentError, "out of range", lambda: cursor.go_to_id(2**64)),
            (tracefold.ArgumentError, "one of", cursor.find),
        ]:
            self.assertRaisesRegex(exception, text, action)

    def test_a_viewer_answers_its_page(self):
        viewer = self.trace.viewer("time", input_words=["--sysroot", "/"])
        gc.collect()
        viewer.prepare()
        self.assertIn(b"<script", viewer.page())
        heading = json.loads(viewer.answer("heading"))
        self.assertEqual((heading["metric"], heading["inputWords"]), ("time", ["--sysroot", "/"]))
        flame = json.loads(viewer.answer("flame", {"tid": str(self.thread.tid), "toId": "5000"}))
        self.assertEqual(flame["totals"], [sum(folded(self.path, "--metric", "time", "--to", 5000).values())])
        self.assertRaises(tracefold.NoItemError, viewer.answer, "weather")
        self.assertRaises(tracefold.ArgumentError, viewer.answer, "flame", {"tid": "x"})
        self.trace.close()
        self.assertRaisesRegex(tracefold.ArgumentError, "is closed", viewer.answer, "heading")

    def test_lifetimes(self):
        alone = tracefold.open(self.path).threads[0].cursor()
        gc.collect()
        cursor, calls, profile = self.thread.cursor(), self.thread.calls(), self.trace.profile()
        self.assertEqual(alone.item.id, cursor.item.id)
        self.trace.close()
        for action in cursor.read, calls.read, self.thread.cursor, self.trace.profile:
            self.assertRaisesRegex(tracefold.ArgumentError, "is closed", action)
        self.assertGreater(profile.path_count, 1)

    def test_the_examples(self):
        total = self.thread.stats().instructions
        with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.chdir(self.folder):
            runpy.run_path(ROOT / "examples/last_call.py")["main"]("perf.data", "marker")
            for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.S):
                exec(example, {})
        self.assertRegex(printed.getvalue(), rf"(?s)'marker' < .*'main'.* of {total} instructions\n.*\n{total} \[")
