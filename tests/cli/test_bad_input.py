"""Each fault in an input or an argument gets a message that names the cause; nothing is harmed."""
import json
import os
import shutil

from packets import Shapes, psb, stop, tip, tnt
from support import folded, run, run_json, tool


def module(description):
    return description["processes"][0]["modules"][0]


class BadInput(Shapes):
    def good(self, **options):
        return self.bundle(psb(1000, self.line) + stop(self.line + 2), **options)

    def test_files_that_are_no_traces(self):
        files = {"empty": (b"", "is empty"), "text": (b"hello\n", "no format"), "zeros": (bytes(999), "no format"),
                 "cut.json": (b'{"type": "intel', "offset 15: not valid JSON"),
                 "tail.json": ('{"é": 1} é'.encode(), "offset 10: not valid JSON"),
                 "bare.json": ('{"é": é}'.encode(), "offset 7: not valid JSON"),
                 "wide.json": ("{}".encode("utf-16"), "UTF-16"), "other.json": (b'{"a": 1}', "no LLDB bundle")}
        for name, (content, cause) in files.items():
            (self.folder / name).write_bytes(content)
            for command in ("info", "dump", "top"):
                self.assertRegex(self.refusal(command, self.folder / name), f"{name}.*{cause}")
        self.assertIn("No such file", self.refusal("info", self.folder / "absent"))
        self.assertIn("is a program, not a trace", self.refusal("info", self.program))
        self.assertIn("no trace in it", self.refusal("info", self.folder))

    def test_bad_bundles(self):
        faults = {
            "missing value at traceBundle.cpuInfo": lambda d: d.pop("cpuInfo"),
            "expected integer at traceBundle.cpuInfo.model": lambda d: d["cpuInfo"].update(model="85"),
            'expected "intel-pt" at traceBundle.type': lambda d: d.update(type="arm-etm"),
            "expected object at traceBundle.processes[1]": lambda d: d["processes"].append(5),
            "out of range at traceBundle.processes[0].pid": lambda d: d["processes"][0].update(pid=-1),
            "out of range at traceBundle.processes[0].modules[0].loadAddress":
                lambda d: module(d).update(loadAddress=-4096),
            "out of range": lambda d: module(d).update(loadAddress=1 << 70),
            "not the start of a page": lambda d: module(d).update(loadAddress=400000),
            "per-CPU mode is chosen with no CPU": lambda d: d.update(cpus=[]),
            "gone.pt: No such file": lambda d: d["processes"][0]["threads"][0].update(iptTrace="gone.pt"),
            "but the binary that ran had 0123abcd": lambda d: module(d).update(uuid="0123-ABCD"),
        }
        for cause, edit in faults.items():
            self.assertIn(cause, self.refusal("info", self.good(edit=edit)))
        self.assertIn("timeMult is 0", self.refusal("info", self.bundle(
            cpus={0: (psb(1), b"")}, edit=lambda d: d["tscPerfZeroConversion"].update(timeMult=0))))
        self.assertIn("no PSB packet", self.refusal("info", self.bundle(tnt("1") * 50)))

    def test_an_unknown_cpu_decodes(self):
        for cpu in ({"model": 0xb7}, {"vendor": "AuthenticAMD", "family": 25}, {"family": 2123123}):
            self.assertEqual(folded(self.good(edit=lambda d: d["cpuInfo"].update(cpu))), {"line": 2})

    def test_a_bundle_as_people_save_it(self):
        trace = self.good()
        trace.write_bytes(b"\xef\xbb\xbf\r\n" + trace.read_bytes().replace(b"\n", b"\r\n") + b"\r\n\r\n")
        moved = trace.parent.rename(self.folder / "a b é")
        self.assertEqual(folded(moved), {"line": 2})

    def test_a_missing_binary_is_named_and_can_be_supplied(self):
        trace = self.good(edit=lambda d: module(d).pop("file"))
        self.assertRegex(self.refusal("top", trace), "missing binary /opt/shapes .*No such file.*--binary FILE")
        self.assertEqual(run_json("info", trace)["globalStats"]["missingBinaries"][0]["path"], "/opt/shapes")
        self.assertEqual(folded(trace, "--binary", self.program), {"line": 2})
        (self.folder / "root/opt").mkdir(parents=True)
        shutil.copy(self.program, self.folder / "root/opt")
        self.assertEqual(folded(trace, "--sysroot", self.folder / "root"), {"line": 2})

    def test_a_wrong_binary_without_a_build_id_is_suspected(self):
        trace = self.raw(psb(1, self.at["c"]) + tip(self.line))
        self.assertRegex(run("info", *trace).stderr, "shapes does not match the trace .* not the binary that ran")

    def test_raw_pt_needs_its_code(self):
        trace, _, program = self.raw(psb(1, self.line + 0x10000) + stop(self.line + 0x10002))
        self.assertIn("--binary FILE@ADDRESS", self.refusal("top", trace))
        self.assertEqual(folded(trace, "--binary", f"{program}@0x410000"), {"line": 2})
        self.assertIn("FILE@ADDRESS", self.refusal("top", trace, "--binary", f"{program}@main", status=2))
        self.assertIn("no fixed address", self.refusal("top", trace, "--binary", shutil.which("true")))

    def test_wrong_usage(self):
        trace = self.good()
        for arguments in (["nonsense"], ["dump", "--nonsense"], ["dump", "-c"], ["dump", "-c", "x"], ["info", "a", "b"],
                          ["top", "--threshold", "101"], ["export", trace], ["export", "--format", "x"],
                          ["info", "--jobs", "0"], ["find", trace], ["stack", "--time", "5"]):
            self.assertIn("error: ", self.refusal(*arguments, status=2))
        self.assertIn("invalid instruction id 5", self.refusal("dump", trace, "-i", 5))
        self.assertIn("no thread with tid 7", self.refusal("dump", trace, "--tid", 7))

    def test_outputs_never_harm(self):
        trace, output = self.good(), self.folder / "kept.txt"
        for own in (trace, trace.parent / "0.pt", self.program):
            before = own.read_bytes()
            self.assertIn("is part of the input", self.refusal("dump", trace, "-F", own))
            self.assertEqual(own.read_bytes(), before)
        output.write_text("earlier")
        self.refusal("dump", trace, "-i", 99, "-o", output)
        self.assertEqual([path.read_text() for path in self.folder.glob("kept.txt*")], ["earlier"])
        self.assertIn("cannot write", self.refusal("dump", trace, "-F", self.folder / "no/such"))
        self.assertIn("No space left", self.refusal("dump", trace, "-F", "/dev/full"))
        self.assertIn("not an empty folder", self.refusal("export", trace, "--format", "bundle", "-o", trace.parent))

    def test_a_saved_bundle_stays_in_its_folder(self):
        trace = self.good(edit=lambda d: module(d).update(systemPath="/../../escaped"))
        run("export", trace, "--format", "bundle", "-o", trace.parent / "saved")
        self.assertEqual([path.is_relative_to(trace.parent / "saved") for path in self.folder.rglob("escaped")], [True])
        self.assertEqual(folded(trace.parent / "saved"), {"line": 2})

    def test_a_fifo_named_as_a_binary_does_not_block(self):
        os.mkfifo(self.folder / "fifo")
        trace = self.good(edit=lambda d: module(d).update(file="../fifo"))
        self.assertIn("not a regular file", run("info", trace).stderr)

    def test_names_stay_text(self):
        odd = self.folder / "odd"
        tool("objcopy", "--redefine-sym", os.fsdecode(b'line=a;b\n"\x1b[2J\xff'), self.program, odd)
        trace = self.good(edit=lambda d: module(d).update(file="../odd"))
        self.assertEqual(folded(trace), {r'a\x3bb\x0a"\x1b[2J\xff': 2})
        for command in ("top", "dump", "calls", "stack"):
            self.assertIn(r'a;b\x0a"\x1b[2J\xff', run(command, trace).stdout)
        self.assertEqual(json.loads(run("dump", trace, "-j").stdout)[0]["symbol"], 'a;b\n"\x1b[2J\\xff')
