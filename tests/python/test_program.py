"""Mappings, bytes and symbols as of an item, against what binutils says of the files."""
import os
import re
import shutil

import tracefold
from stacks_support import StacksCase
from support import PROGRAMS, run, tool

# The sanitizer's runtime is for this process, not for the tools that it starts.
os.environ.pop("LD_PRELOAD", None)
LIBRARY = """
const char greeting_NAME[] = "hello from NAME";
int counter_NAME = 7, zeroed_NAME[100];
int NAME(int rounds) { return counter_NAME += rounds; }
"""


def linked_at(path):
    return {name: int(address, 16) for address, name in re.findall(r"^(\w+) \w (\w+)$", tool("nm", path), re.M)}


class Programs(StacksCase):
    def test_libraries_that_replace_each_other(self):
        for name in "first", "second":
            tool("gcc", "-shared", "-fPIC", "-g", "-xc", "-", "-o", self.folder / f"{name}.so",
                 input=LIBRARY.replace("NAME", name))
        tool("gcc", "-pthread", PROGRAMS / "record/loader.c", "-o", self.folder / "loader")
        printed = run("record", "--emulate", "-o", self.folder / "perf.data", "--", self.folder / "loader",
                      self.folder / "first.so", "first", self.folder / "second.so", "second").stdout.split()
        thread = self.enterContext(tracefold.open(self.folder / "perf.data")).threads[0]
        for name, address in zip(("first", "second"), (int(word, 16) for word in printed)):
            path, program = self.folder / f"{name}.so", thread.program(next(thread.cursor().find(function=name)).id)
            mapping, = (mapping for mapping in program.mappings if mapping.start <= address < mapping.end)
            at = {symbol: vaddr + mapping.load_bias for symbol, vaddr in linked_at(path).items()}
            self.assertEqual((mapping.path, mapping.local_path, at[name]), (str(path), str(path), address))
            self.assertIn(f"Build ID: {mapping.build_id.hex()}\n", tool("readelf", "-n", path))
            self.assertEqual(program.read(address, 16),
                             path.read_bytes()[mapping.file_offset + address - mapping.start:][:16])
            self.assertRegex(program.read(at[f"greeting_{name}"], 100), f"^hello from {name}\0".encode())
            self.assertRaises(tracefold.UnavailableError, program.read, at[f"counter_{name}"], 4)
            for symbol in name, f"greeting_{name}", f"counter_{name}", f"zeroed_{name}":
                found, = program.symbols(symbol)
                self.assertEqual((found.address, found.is_function), (at[symbol], symbol == name))
                location, = program.locate(found.address + 2)
                self.assertEqual((location.symbol, location.symbol_offset), (symbol, 2))
        self.assertEqual(program.mappings, sorted(program.mappings))
        self.assertEqual((program.locate(8), program.symbols("no such name")), ([], []))
        self.assertRaises(tracefold.NoItemError, thread.program(2**60).locate, address)

    def test_inlined_chains_equal_those_of_addr2line(self):
        path = self.build("inlines.c", "-O2", "-g", "-no-pie", "-Wl,--build-id=none")
        data = self.folder / "inlines.data"
        run("record", "--emulate", "-o", data, "--", path, env={**os.environ, "HOME": str(self.folder)})
        thread, = self.enterContext(tracefold.open(data)).threads
        program = thread.program(0)
        host, = program.symbols("host")
        longest = 0
        for address in range(host.address, host.address + host.size):
            chain = [(found.inlined or found.symbol, found.line) for found in program.locate(address)]
            self.assertEqual(chain, [(name, int(line)) for name, line in re.findall(
                r"(\w+)\n.*:(\d+)", tool("addr2line", "-fie", path, hex(address)))])
            longest = max(longest, len(chain))
        self.assertEqual(longest, 3)

        shutil.rmtree(self.folder / ".debug")  # The recording names the copy of the program that is kept there.
        missing = self.enterContext(tracefold.open(data)).threads[0].program()
        mapping, = (mapping for mapping in missing.mappings if mapping.start <= host.address < mapping.end)
        self.assertEqual((mapping.local_path, mapping.load_bias), (None, None))
        self.assertRaises(tracefold.UnavailableError, missing.read, host.address, 1)
