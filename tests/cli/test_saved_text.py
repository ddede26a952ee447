"""Text inputs as people save them read like clean ones."""
import json
import struct

import xray_files as xray
from packets import Shapes, psb, stop
from perf_writer import CALLCHAIN, PID, Recording
from support import folded, run, run_json

CALLS = [(xray.ENTER, 1, 10), (xray.ENTER, 2, 20), (xray.EXIT, 2, 50), (xray.EXIT, 1, 100)]
WAYS = {
    "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
    "CR": lambda text: text.replace(b"\n", b"\r"),
    "BOM": lambda text: b"\xef\xbb\xbf" + text,
    "blank lines": lambda text: b"\n\n" + text.replace(b"\n", b"\n\n"),
    "spaces at the ends": lambda text: text.replace(b"\n", b"  \n"),
    "no last newline": lambda text: text.rstrip(b"\n"),
    "all of Notepad's": lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b" \r\n\r\n").rstrip(),
}


class SavedText(Shapes):
    def setUp(self):
        self.place = self.folder / f"{self.id()} süß 文"
        self.place.mkdir()

    def check(self, name, text, expected, *arguments):
        path = self.place / name
        for way, save in {"clean": bytes, **WAYS}.items():
            with self.subTest(way):
                path.write_bytes(save(text))
                self.assertEqual(folded(*(path if word is None else word for word in arguments or [None])), expected)

    def test_a_bundle(self):
        description = json.loads(self.bundle(b"").read_text())
        description["processes"][0]["threads"][0]["iptTrace"] = "thread ü 1.pt"
        (self.place / "thread ü 1.pt").write_bytes(psb(1000, self.line) + stop(self.line + 2))
        self.check("trace.json", json.dumps(description, indent=1, ensure_ascii=False).encode() + b"\n", {"line": 2})

    def test_a_yaml_log(self):
        self.check("log.yaml", xray.yaml([(5, CALLS)]), {"#1": 60, "#1;#2": 30})

    def test_a_yaml_map(self):
        log = self.place / "log.xray"
        log.write_bytes(xray.basic([(5, CALLS)]))
        text = "---\n- { id: 1, function-name: main }\n- { id: 2, function-name: größe }\n...\n".encode()
        self.check("map.yaml", text, {"main": 60, "main;größe": 30}, log, "--binary", None)

    def test_folded_stacks(self):
        self.check("stacks.txt", "main 2\nmain;größe (a b) 30\n".encode(), {"main": 2, "main;größe (a b)": 30})

    def test_pmcstats_graph(self):
        text = b"@ cycles [3 samples]\n\n100.0%  [3]  leaf @ /bin/a b\n 66.67%  [2]   main\n"
        self.check("calls.graph", text, {"leaf": 1, "main;leaf": 2})

    def test_a_perf_map(self):
        recording = Recording(config=None)
        recording.mmap("//anon", 0x7000000)
        chain = struct.pack("<4Q", 3, 0x401000, 0x7000002, 0x7000042)
        recording.sample(recording.event(1, 0, CALLCHAIN), 20, rest=chain)
        (self.place / "perf.data").write_bytes(recording.file())
        text = "7000000 20 größe (a b)\n7000040 10 main\n".encode()
        self.check(f"perf-{PID}.map", text, {"main;größe (a b);0x401000": 1}, self.place / "perf.data")
        (self.place / f"perf-{PID}.map").write_bytes(text.decode().encode("utf-16"))
        self.assertIn("names no code: it must be UTF-8", run("top", self.place / "perf.data").stderr)

    def test_yaml_offsets_count_bytes_and_a_cut_number_is_noted(self):
        path = self.place / "log.yaml"
        path.write_text("\ufeffrecords:\n- {func-id: 1, function: größe, kind: function-enter, tsc: 1}\n"
                        "- func-id: 1\n  kind: function-exit\n  tsc: 90")
        self.assertEqual(run_json("records", path)[-1]["offset"], path.read_bytes().rindex(b"func-id"))
        self.assertIn("may be cut", run("account", path).stderr)

    def test_a_bad_folded_line_is_listed_as_such(self):
        path = self.place / "stacks.txt"
        path.write_text("a;b 1\na;c x\n")
        self.assertEqual([record.get("damaged") for record in run_json("records", path)], [None, 1])

    def test_a_function_is_not_its_lambdas(self):
        path = self.place / "stacks.txt"
        path.write_text("work() 1\nwork()::{lambda()#1}::operator()() const 20\nvoid each<int, work()::L>(int) 30\n")
        self.assertIn("Samples: 1 ", run("top", "--function", "work", path).stdout)
