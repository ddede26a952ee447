"""Reading both timeline formats into one form. Perfetto's is decoded by protoc."""
import ast
import json
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal

from support import tool

STRAND_TIDS = 10000000  # Chrome's format has a strand as the thread with this and its number for an id.

# The fields that are written. `protoc --decode_raw` would take a text for a message whenever it can.
SCHEMA = """syntax = "proto2";
message Trace { repeated Packet packet = 1; }
message Packet { optional uint64 time = 8; optional uint32 sequence = 10; optional Event event = 11;
  optional Interned interned = 12; optional uint32 flags = 13; optional Defaults defaults = 59;
  optional Track track = 60; }
message Defaults { optional Event event = 11; }
message Interned { repeated Name name = 2; }
message Name { optional uint64 id = 1; optional string text = 2; }
message Event { repeated Annotation annotation = 4; optional int32 type = 9; optional uint64 name_id = 10;
  optional uint64 track = 11; optional string name = 23; optional int64 value = 30; }
message Annotation { optional uint64 number = 3; optional int64 signed = 4; optional string text = 6;
  optional uint64 pointer = 7; optional string name = 10; }
message Track { optional uint64 uuid = 1; optional string name = 2; optional Process process = 3;
  optional Thread thread = 4; optional uint64 parent = 5; optional Counter counter = 8; }
message Process { optional int32 pid = 1; optional string name = 6; }
message Thread { optional int32 pid = 1; optional int64 tid = 2; optional string name = 5; }
message Counter { optional string unit = 6; }
"""


@dataclass
class Timeline:
    slices: list = field(default_factory=list)  # (tid, path, start, end, arguments), in the order of their ends
    marks: list = field(default_factory=list)  # (tid, time, title, detail)
    frequencies: list = field(default_factory=list)  # (tid, time, Hz)
    process_names: set = field(default_factory=set)
    stacks: dict = field(default_factory=lambda: defaultdict(list))
    times: dict = field(default_factory=lambda: defaultdict(int))

    def advance(self, tid, time):
        assert time >= self.times[tid], "time goes backwards"
        self.times[tid] = time

    def begin(self, tid, time, name, arguments):
        self.stacks[tid].append((name, time, arguments))

    def end(self, tid, time, result):
        path = ";".join(name for name, _, _ in self.stacks[tid])
        _, start, arguments = self.stacks[tid].pop()
        self.slices.append((tid, path, start, time, arguments + result))

    def finished(self):
        assert not any(self.stacks.values()), "a slice has no end"
        return self


def parse_text_format(text):
    stack = [{}]
    for line in map(str.strip, text.splitlines()):
        if line == "}":
            stack.pop()
        elif line.endswith("{"):
            message, key = {}, line[:-2]
            if key in ("packet", "annotation"):
                stack[-1].setdefault(key, []).append(message)
            else:
                stack[-1][key] = message
            stack.append(message)
        else:
            key, value = line.split(": ", 1)
            assert not key.isdigit(), f"unknown field {key}"
            stack[-1][key] = ast.literal_eval("b" + value).decode() if value[0] == '"' else int(value)
    return stack[0]


def read_perfetto(path):
    (path.parent / "trace.proto").write_text(SCHEMA)
    with open(path, "rb") as file:
        text = tool("protoc", "--decode=Trace", "trace.proto", stdin=file, cwd=path.parent)
    timeline, names, defaults, tids = Timeline(), {}, {}, {}
    for packet in parse_text_format(text).get("packet", []):
        sequence, track, event = packet["sequence"], packet.get("track"), packet.get("event")
        if packet["flags"] & 1:
            names[sequence], defaults[sequence] = {}, packet["defaults"]["event"]["track"]
        if name := packet.get("interned", {}).get("name"):
            names[sequence][name["id"]] = name["text"]
        if track:
            tids[track["uuid"]] = tids[track["parent"]] if "counter" in track else track.get("thread", {}).get("tid")
            if track.get("name", "").startswith("strand "):
                tids[track["uuid"]] = STRAND_TIDS + int(track["name"].split()[1])
            timeline.process_names.add(track.get("process", {}).get("name"))
        if not event:
            continue
        tid, time, notes = tids[event.get("track", defaults[sequence])], packet["time"], event.get("annotation", [])
        timeline.advance(tid, time)
        values = [value for note in notes for key, value in note.items() if key != "name"]
        if event["type"] == 1:
            timeline.begin(tid, time, names[sequence][event["name_id"]], values)
        elif event["type"] == 2:
            timeline.end(tid, time, values)
        elif event["type"] == 3:
            timeline.marks.append((tid, time, event["name"], notes[0]["text"]))
        else:
            timeline.frequencies.append((tid, time, event["value"]))
    return timeline.finished()


def numbers(arguments):
    return [value if key == "errno" else int(value, 0) for key, value in arguments.items()]


def read_chrome(path):
    timeline = Timeline()
    for event in json.loads(path.read_bytes().decode(), parse_float=Decimal)["traceEvents"]:
        tid, time, arguments = event["tid"], int(event["ts"] * 1000), event.get("args", {})
        timeline.advance(tid, time)
        if event["ph"] == "B":
            timeline.begin(tid, time, event["name"], numbers(arguments))
        elif event["ph"] == "E":
            timeline.end(tid, time, numbers(arguments))
        elif event["ph"] == "i":
            timeline.marks.append((tid, time, event["name"], arguments["detail"]))
        elif event["ph"] == "C":
            timeline.frequencies.append((tid, time, arguments["Hz"]))
        elif event["name"] == "process_name":
            timeline.process_names.add(arguments["name"])
    return timeline.finished()


READERS = {"pftrace": read_perfetto, "json": read_chrome}
