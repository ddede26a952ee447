"""Where names and lines come from, and the warning when they cannot be read."""
import lzma
import os
import re
import shutil

from names_support import SOURCES, NamesCase
from packets import psb
from perf_writer import PerfCase, function, visit
from support import CLANG, LLVM_SUFFIX, folded, run, run_json, tool

INLINED = SOURCES / "inlined.c"


class Containers(NamesCase):
    def hottest(self, trace):
        costs = folded(trace, "--inline")
        return max(costs, key=costs.get).split("main;")[-1]

    def assert_whole(self, trace):
        self.assertEqual(self.hottest(trace), "shell;kernel_of_the_work")
        self.assertEqual(run("top", trace, "--inline").stderr, "")

    def assert_warns(self, trace, cause):
        self.assertRegex(run("top", trace, "--inline").stderr, f"has debug data that cannot be read.*{cause}")

    def damage(self, program, section, offset=30):
        """The code stays as it was recorded."""
        start = re.search(rf"{re.escape(section)} +\w+ +\w+ (\w+)", tool("readelf", "-SW", program))[1]
        with open(program, "r+b") as file:
            file.seek(int(start, 16) + offset)
            file.write(b"\xff" * 8)

    def test_symbols_in_gnu_debugdata(self):
        program = self.build("p", INLINED, "-g0")
        tool("objcopy", "--only-keep-debug", program, "mini")
        self.write("mini.xz", lzma.compress((self.scratch / "mini").read_bytes()))
        tool("objcopy", "--strip-all", "--add-section", ".gnu_debugdata=mini.xz", program)
        self.assertEqual(self.hottest(trace := self.record(program)), "shell")
        self.damage(program, ".gnu_debugdata")
        self.assert_warns(trace, r"offset \d+: .gnu_debugdata is damaged")

    def test_zstd(self):
        tool("objcopy", "--compress-debug-sections=zstd", program := self.build("p", INLINED))
        self.assertIn("ZSTD", tool("readelf", "-t", program))
        self.assert_whole(trace := self.record(program))
        self.damage(program, ".debug_info", 24)
        self.assert_warns(trace, r"offset \d+: .debug_info is damaged")

    def test_reading_ahead_changes_no_answer_and_no_warning(self):
        trace = self.record(program := self.build("p", INLINED, "-gz"))
        for is_damaged in False, True:
            if is_damaged:
                self.damage(program, ".debug_info", 24)
            for command in ["account"], ["export", "--format", "callgrind"], ["stack", "--id", 0]:
                alone, ahead = (run(*command, trace, "--jobs", jobs) for jobs in (1, 3))
                self.assertEqual((alone.stdout, alone.stderr), (ahead.stdout, ahead.stderr))
                self.assertEqual(".debug_info is damaged" in ahead.stderr, is_damaged and command[0] != "stack")

    def test_damaged_tables(self):
        for section in ".debug_line", ".debug_info":
            trace = self.record(program := self.build("p", INLINED))
            self.damage(program, section, 4)
            self.assert_warns(trace, section)

    def test_what_dwz_splits_off(self):
        for form in [], ["-5"]:
            tool("dwz", *form, "-m", "shared.debug", self.build("p", INLINED), self.build("q", INLINED, "-O1"))
            self.assertIn(b"kernel_of_the_work", (self.scratch / "shared.debug").read_bytes())
            self.assertNotIn(b"kernel_of_the_work", (self.scratch / "p").read_bytes())
            self.assert_whole(trace := self.record("./p"))
            os.unlink("shared.debug")
            self.assert_warns(trace, "shared.debug, which dwz split off, was not found")
            tool("dwz", *form, "-m", "shared.debug", *(self.build(name, SOURCES / "jit.c") for name in "rs"))
            self.assert_warns(trace, "shared.debug is damaged, or from another build")

    def test_split_dwarf(self):
        self.assert_whole(trace := self.record(self.build("p", INLINED, "-gsplit-dwarf", compiler=CLANG)))
        tool("llvm-dwp" + LLVM_SUFFIX, "-e", "p", "-o", "package")
        next(self.scratch.glob("*.dwo")).unlink()
        self.assert_warns(trace, "inlined.dwo, which has the inlined functions, is missing")
        os.rename("package", "p.dwp")
        if float(tool("pkg-config", "--modversion", "libdw")) >= 0.191:
            self.assert_whole(trace)
        else:
            self.assert_warns(trace, "p.dwp .* elfutils 0.191")

    def test_a_debug_file_of_another_build(self):
        tool("objcopy", "--only-keep-debug", program := self.build("p", INLINED), "p.debug")
        tool("objcopy", "--strip-all", "--add-gnu-debuglink=p.debug", program)
        self.assert_whole(trace := self.record(program))
        shutil.copy(self.build("q", INLINED, "-O1"), "p.debug")
        shutil.rmtree("cache")
        self.assert_warns(trace, "p.debug is damaged, or from another build")

    def test_stripped_go(self):
        for mode, flags in ("exe", ""), ("pie", "-linkmode=external"):
            tool("go", "build", f"-buildmode={mode}", f"-ldflags=-s -w {flags}", "-o", mode, SOURCES / "stripped.go")
            self.assertNotIn(".symtab", tool("readelf", "-S", mode))
            trace = self.record(self.scratch / mode)
            costs = folded(trace)
            self.assertRegex(max(costs, key=costs.get), r"runtime\.main;main\.main;main\.\(\*counter\)\.add$")
            source = run("top", trace, "--view", "source", "--function", "main.(*counter).add").stdout
            self.assertRegex(source, r"\d{7} +9 .* // hot")

        items = {item["loadAddress"]: item for item in run_json("dump", "exe.data", "-f", "-c", 30000)
                 if item.get("module") == "exe"}
        answers = tool("go", "tool", "addr2line", "exe", input="\n".join(items)).splitlines()
        self.assertGreater(len(items), 1000)
        self.assertEqual([text for item in items.values()
                          for text in (item["symbol"], f"{item['source']}:{item['line']}")], answers)


class Units(PerfCase):
    def test_one_that_states_no_ranges(self):
        program = self.link("unit", '.file 1 "/a.c"\n.loc 1 10\n' + function("f", 1) + """
            .section .debug_abbrev
            .byte 1, 0x11, 0, 0x10, 0x17, 0, 0, 0  # A unit with DW_AT_stmt_list alone.
            .section .debug_info
            .long 12; .short 4; .long 0; .byte 8, 1; .long 0
        """)
        recording = self.recording()
        recording.mmap(program)
        recording.auxtrace(psb() + visit(0x401001))
        item, = (item for item in run_json("dump", self.save(recording), "-f", "-a") if "symbol" in item)
        self.assertEqual((item["source"], item["line"]), ("/a.c", 10))
