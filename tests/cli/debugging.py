"""Running gdb on a trace or on a live program, with the stack noted after each command."""
import json
import re
import subprocess

from recording import RecordingCase
from support import PROGRAMS, tool

# gdb infers frames for tail calls from DWARF and the live stack. A trace's stacks have none.
NOTE_STACK = """
import json
def note_stack():
    frames, frame = [], gdb.newest_frame()
    while frame:
        if frame.type() == gdb.SIGTRAMP_FRAME:
            frames.append("<signal>")
        elif frame.type() != gdb.TAILCALL_FRAME:
            frames.append(f"{frame.name()}:{frame.find_sal().line}:{frame.pc() % 4096:x}")
        frame = frame.older()
    print("\\nSTACK", json.dumps(frames))
"""


class DebuggingCase(RecordingCase):
    @classmethod
    def build_tour(cls, level):
        program = cls.folder / f"tour{level}"
        tool("c++", level, "-g", "-pthread", PROGRAMS / "debug/tour.cpp", "-o", program)
        return program

    def gdb_arguments(self, commands):
        (self.folder / "note.py").write_text(NOTE_STACK)
        return ["-nx", "-batch", "-x", "note.py", *(word for command in commands for word in ("-ex", command))]

    def debug(self, trace, *commands, options=()):
        """All that gdb printed. Its status is that of the last command, so that is one which cannot fail."""
        result = self.tracefold("debug", trace, *options, "--", *self.gdb_arguments([*commands, "echo"]))
        self.assertNotRegex(result.stderr, "Python Exception|internal-error")
        return result.stdout + result.stderr

    def live(self, program, *commands):
        return subprocess.run(["gdb", *self.gdb_arguments(commands), program], text=True, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, timeout=120, **self.place).stdout


def noting(commands):
    return [each for command in commands for each in (command, "python note_stack()")]


def stacks(text):
    return [json.loads(frames) for frames in re.findall(r"^STACK (.*)", text, re.M)]


def names(stack):
    return [frame.rsplit(":", 2)[0] for frame in stack]
