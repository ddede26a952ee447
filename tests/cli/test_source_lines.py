"""Costs stand only beside the text that was compiled, and coverage holds after optimisation."""
import os
import re

from names_support import SOURCES, NamesCase
from support import CLANG, CLANGXX, run, tool


class Edited(NamesCase):
    def views(self, trace):
        """Whether they show the text, on which they must agree, and the reason if not."""
        shown = [run("top", trace, "--view", view, "--function", "shell").stdout for view in ("source", "assembly")]
        shown.append(run("export", trace, "--format", "html").stdout)
        warnings = [run("export", trace, "--format", *words, "-o", "out").stderr
                    for words in (["lcov"], ["callgrind"], ["pprof", "--lines"])]
        has_text, = {"rounds)" in text for text in shown}
        reasons, = {tuple(re.findall(r"it (?:is newer than the binary|has changed since it was compiled)", text)[:1])
                    for text in shown + warnings}
        return has_text, *reasons

    def test_by_checksum_or_else_by_time(self):
        text = (SOURCES / "inlined.c").read_text()
        for compiler in "gcc", CLANG:
            source = self.write("p.c", text)
            trace = self.record(program := self.build("p", source, "-gdwarf-5", compiler=compiler))
            self.assertEqual(self.views(trace), (True,))

            built = program.stat().st_mtime
            os.utime(source, (built + 5, built + 5))
            if compiler == "gcc":
                self.assertEqual(self.views(trace), (False, "it is newer than the binary"))
                continue
            self.assertEqual(self.views(trace), (True,))
            os.utime(self.write("p.c", "\n" + text), (built - 5, built - 5))
            self.assertEqual(self.views(trace), (False, "it has changed since it was compiled"))

    def test_an_edit_between_the_build_and_the_recording(self):
        program = self.build("p", source := self.write("p.c", (SOURCES / "inlined.c").read_text()))
        os.utime(program, (1000, 1000))
        os.utime(source, (2000, 2000))
        trace = self.record(program)
        program.unlink()
        self.assertEqual(self.views(trace), (False, "it is newer than the binary"))


class Coverage(NamesCase):
    def assert_consistent(self, lines, functions, branches):
        """By the rules of lcov 2, which Debian 12 lacks."""
        starts = sorted({start for start, _, _ in functions.values()})
        for name, (start, end, _) in functions.items():
            count = sum(calls for other, _, calls in functions.values() if other == start)
            end = end or next((other - 1 for other in starts if other > start), max(lines))
            self.assertIn(start, lines, name)
            self.assertEqual(count > 0, any(lines.get(line) for line in range(start, end + 1)), name)
        for line in {line for line, _ in branches}:
            self.assertEqual(lines[line] > 0, any(at == line and count not in "-0" for at, count in branches), line)

    def test_optimised_code(self):
        source = SOURCES / "optimised.cpp"
        truth = {number: int(found[1]) for number, line in enumerate(source.read_text().splitlines(), 1)
                 if (found := re.search(r"/\* (\d+) \*/", line))}
        for compiler, level in ("g++", "-O2"), (CLANGXX, "-O2"), ("g++", "-O0"):
            with self.subTest(compiler + level):
                run("export", self.record(self.build("p", source, level, compiler=compiler)), "-o", "p.info")
                text, = (record for record in (self.scratch / "p.info").read_text().split("end_of_record")
                         if str(source) in record)
                lines = {int(line): int(count) for line, count in re.findall(r"^DA:(\d+),(\d+)", text, re.M)}
                counts = {name: int(count) for count, name in re.findall(r"^FNDA:(\d+),(.*)", text, re.M)}
                functions = {name: (int(start), int(end or 0), counts[name])
                             for start, end, name in re.findall(r"^FN:(\d+),(?:(\d+),)?(.*)", text, re.M)}

                self.assertEqual({line: lines.get(line, 0) for line in truth}, truth)
                self.assertEqual([count for name, count in counts.items() if "folded_in" in name], [20])
                self.assertEqual((counts["main"], counts["_Z6unusedi"]), (1, 0))
                self.assert_consistent(lines, functions, [(int(line), count) for line, count
                                                          in re.findall(r"^BRDA:(\d+),.*,(.*)", text, re.M)])
                tool("genhtml", "--branch-coverage", "-o", "html", "p.info")
