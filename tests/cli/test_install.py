"""An installation that has been moved since, used as a user and a tool's author would."""
import os
import re
import shutil
from collections import Counter
from pathlib import Path

from support import PROGRAMS, ROOT, TRACEFOLD, Case, folded, run, run_json, tool

SANITIZE = [f"-fsanitize={kinds}" for kinds in os.environ.get("TRACEFOLD_SANITIZE", "").split()]
CONSUMER = """cmake_minimum_required(VERSION 3.20)
project(consumer C)
find_package(tracefold 0.1 REQUIRED)
foreach(kind tracefold static)
  add_executable(with_${kind} walk_cursor.c)
  target_link_libraries(with_${kind} tracefold::${kind})
endforeach()
"""


class Installation(Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        tool("cmake", "--install", Path(TRACEFOLD).parent, "--prefix", cls.folder / "first")
        cls.prefix = (cls.folder / "first").rename(cls.folder / "moved")
        cls.library, = cls.prefix.rglob("libtracefold.so.1")
        cls.trace = cls.folder / "perf.data"
        tool("gcc", "-g", "-nostdlib", "-static", PROGRAMS / "sample.c", "-o", cls.folder / "sample")
        tool(cls.prefix / "bin/tracefold", "record", "--emulate", "-o", cls.trace, "--", cls.folder / "sample")
        cls.last_ten = [f"{item['id']} {int(item['loadAddress'], 16):#x} {item['symbol']}"
                        for item in run_json("dump", "-c", 10, cls.trace)]

    def example(self, name, *arguments):
        flags = tool("pkg-config", "--cflags", "--libs", self.library.parent / "pkgconfig/tracefold.pc").split()
        tool("gcc", *SANITIZE, self.prefix / f"share/doc/tracefold/examples/{name}.c", *flags,
             f"-Wl,-rpath,{self.library.parent}", "-o", self.folder / name)
        return tool(self.folder / name, *arguments).splitlines()

    def test_examples_with_pkg_config(self):
        self.assertEqual(self.example("walk_cursor", self.trace), self.last_ten)
        self.assertRegex(self.example("stream_calls", self.trace, "leaf")[0], "^3 calls")
        twice = Counter(folded(self.trace)) + Counter(folded(self.trace))
        self.assertCountEqual(self.example("merge_profiles", self.trace, self.trace),
                              [f"{path} {cost}" for path, cost in twice.items()])

    def test_the_cmake_package(self):
        (self.folder / "CMakeLists.txt").write_text(CONSUMER)
        shutil.copy(ROOT / "examples/walk_cursor.c", self.folder)
        tool("cmake", "-GNinja", "-S", self.folder, "-B", self.folder / "build", f"-DCMAKE_PREFIX_PATH={self.prefix}",
             f"-DCMAKE_C_FLAGS={' '.join(SANITIZE)}")
        tool("cmake", "--build", self.folder / "build")
        for kind in "tracefold", "static":
            self.assertEqual(tool(self.folder / f"build/with_{kind}", self.trace).splitlines(), self.last_ten)

    def test_exactly_the_api_is_exported(self):
        headers = "".join(path.read_text() for path in (self.prefix / "include/tracefold").iterdir())
        declared = set(re.findall(r"^TRF_API [^(]*?(\w+)\(", headers, re.M))
        exported = {line.split()[2] for line in tool("nm", "-D", "--defined-only", self.library).splitlines()}
        self.assertEqual(exported, {"TRACEFOLD_1", *(f"{name}@@TRACEFOLD_1" for name in declared)})
        self.assertIn("soname: [libtracefold.so.1]", tool("readelf", "-d", self.library))

    def test_each_header_stands_alone_in_c_and_cpp(self):
        for compiler in ["gcc", "-xc", "-std=c11"], ["g++", "-xc++", "-std=c++11"]:
            tool(*compiler, "-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror", "-I", self.prefix / "include",
                 *(self.prefix / "include/tracefold").iterdir())

    def test_every_struct_can_grow(self):
        headers = "".join(path.read_text() for path in (self.prefix / "include/tracefold").iterdir())
        fixed = {name for name, body in re.findall(r"^struct trf_(\w+) \{\n(.*?)^\};", headers, re.M | re.S)
                 if not re.search(r"\A\tsize_t size;|reserved\[|TRF_SPARE_ROOM", body)}
        self.assertEqual(fixed, {"thread_id", "frame_name", "metric_name", "top_function", "parameter"})

    def test_small_structs_are_filled_by_position_without_warnings(self):
        source = """#include <tracefold/tracefold.h>
            struct trf_point point = {TRF_POINT_ID, 5, 0};
            struct trf_progress progress = {NULL, NULL};
            struct trf_code code = {"a.out", NULL, 0, true, 4096};
            struct trf_block_entry entry = {1, 2, 3, 0};"""
        for compiler in ["gcc", "-xc"], ["g++", "-xc++"]:
            tool(*compiler, "-fsyntax-only", "-Wall", "-Wextra", "-Werror", "-I", self.prefix / "include", "-",
                 input=source)

    def test_python_finds_the_library(self):
        link, = self.prefix.rglob("dist-packages/tracefold/libtracefold.so")
        self.assertEqual(link.resolve(), self.library)

    def test_man_pages_and_completions_have_every_option(self):
        commands = re.findall(r"^  (\w+) ", run("--help").stdout, re.M)
        self.assertLessEqual({"record", "top", "explain", "records"}, set(commands))
        zsh, = self.prefix.rglob("_tracefold")
        tool("zsh", "-n", zsh)
        for command in commands:
            options = re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", run(command, "--help").stdout, re.M)
            page = tool("man", "-l", self.prefix / f"share/man/man1/tracefold-{command}.1")
            self.assertEqual(re.findall(r"^ {7}(?:-\w, )?(--[\w-]+)", page, re.M), options)
            script = '. "$0"; COMP_WORDS=(tracefold "$1" --) COMP_CWORD=2; _tracefold; echo "${COMPREPLY[@]}"'
            self.assertEqual(tool("bash", "-c", script, self.prefix / "share/bash-completion/completions/tracefold",
                                  command).split(), options)
            offered = zsh.read_text().split(f"\n{command})\n")[1].split(" ;;\n")[0]
            self.assertEqual(re.findall(r"^\t\t'\*(?:'\{-\w\+?,)?(--[\w-]+)", offered, re.M), options)
