"""What counts as one function, what it is called, and how --function finds it."""
import json
import re

from names_support import SOURCES, NamesCase, own_costs
from support import CLANG, folded, run, run_json, tool


def calls(trace, function):
    """{name: count}, on which account, calls and find must agree."""
    rows = run_json("account", trace, "--metric", "instructions", "--function", function)["functions"]
    counts = {row["name"]: row["count"] for row in rows}
    found = json.loads(run("find", trace, "--function", function, "--all", "--json").stdout)
    tree = run("calls", trace, "--function", function, "--depth", 1, "--json").stdout
    listed = re.findall(r'"(?:function|name)": ?"', tree)
    assert len(found) == len(listed) == sum(counts.values()), (counts, len(found), len(listed))
    return counts


class Clones(NamesCase):
    def clones(self, name, rounds, *flags, **options):
        return self.build(name, SOURCES / "clones.c", f"-DROUNDS={rounds}", *flags, **options)

    def test_a_clone_or_part_is_its_function(self):
        program = self.clones("new/p", 5000)
        self.assertRegex(tool("nm", program), r"(?s)guarded\.part\.0.*mix\.constprop\.0")
        trace = self.record(program)
        self.assertEqual(own_costs(trace)["mix"], 40000)
        self.assertEqual(calls(trace, "mix"), {"mix": 4})
        self.assertEqual(calls(trace, "mix.constprop.0"), {"mix": 4})
        self.assertEqual(calls(trace, "guarded"), {"guarded": 3})
        self.assertIn("mix.constprop.0", run("top", trace, "--view", "assembly", "--function", "mix").stdout)

        plain = self.record(self.clones("old/p", 500, "-fno-ipa-cp", "-fno-ipa-sra"))
        self.assertRegex(run("diff", plain, trace, "--fail-above", 800, "--function", "mix", status=1).stderr,
                         r"mix grew by 89\d\.")

    def test_basic_block_sections(self):
        program = self.clones("p", 5000, "-fbasic-block-sections=all", "-fno-inline", compiler=CLANG)
        self.assertIn("guarded.__part.", tool("nm", program))
        self.assertEqual(calls(self.record(program), "guarded"), {"guarded": 3})

    def test_symbols_in_other_tools_profiles(self):
        names = {"f.isra.0": "f", "f.part.1.cold": "f", "f.llvm.123": "f", "f.lto_priv.0": "f", "f.__uniq.9": "f",
                 "g(int) [clone .constprop.0] [clone .cold]": "g(int)", "main.cold": "main.cold",
                 "main.init.0": "main.init.0", "os.part.func1": "os.part.func1"}
        profile = self.write("f", "".join(f"{number};{name} 1\n" for number, name in enumerate(names)))
        self.assertEqual(set(folded(profile)), {f"{number};{name}" for number, name in enumerate(names.values())})


class Namesakes(NamesCase):
    def unit(self, path, entry, rounds):
        text = (SOURCES / "namesake.c").read_text()
        return self.write(path, f"#define ENTRY {entry}\n#define ROUNDS {rounds}\n{text}")

    def main(self, *entries):
        return self.write("main.c", "".join(f"void {entry}(void);" for entry in entries)
                          + "int main(void) {" + "".join(f"{entry}();" for entry in entries) + "}")

    def test_static_functions_of_one_name(self):
        units = [self.unit("a.c", "one", 1000), self.unit("b.c", "two", 3000), self.unit("more/b.c", "three", 2000)]
        trace = self.record(self.build("p", self.main("one", "two", "three"), *units))
        wanted = {"step [in a.c]": 2000, "step [in b.c]": 6000, "step [in b.c #2]": 4000}
        self.assertLessEqual(wanted.items(), own_costs(trace).items())
        self.assertEqual(calls(trace, "step"), dict.fromkeys(wanted, 1))
        self.assertEqual(calls(trace, "step [in b.c]"), {"step [in b.c]": 1})
        for name, unit in (("step", units[1]), ("step [in a.c]", units[0])):
            self.assertIn(f"{unit}\n", run("top", trace, "--view", "source", "--function", name).stdout)
        run("export", trace, "-o", "p.pb.gz")
        self.assertRegex(tool("go", "tool", "pprof", "-top", "-filefunctions", "p.pb.gz"), r" 200\d .*step.* /\S*/a\.c")

        alone = self.record(self.build("alone/p", self.main("one"), units[0]))
        rows = run_json("diff", alone, trace)["functions"]
        self.assertEqual([(round(row["self"]["before"], -2), round(row["self"]["after"], -2))
                          for row in rows if "step" in row["name"]], [(2000, 12000)])

    def test_after_link_time_optimisation(self):
        program = self.build("p", self.main("one", "two"), self.unit("a.c", "one", 1000), self.unit("b.c", "two", 3000),
                             "-flto")
        self.assertIn("step.lto_priv.", tool("nm", program))
        self.assertEqual(sorted(cost for name, cost in own_costs(self.record(program)).items()
                                if name.startswith("step [in ")), [2000, 6000])

    def test_binaries_of_one_name(self):
        libraries = [self.build(f"{entry}/lib.so", self.unit("a.c", entry, rounds), "-shared", "-fPIC")
                     for entry, rounds in (("one", 1000), ("two", 3000))]
        trace = self.record(self.build("p", self.main("one", "two"), *libraries))
        run("export", trace, "-o", "p.pb.gz")
        for profile in trace, "p.pb.gz":
            flat = run("top", profile, "--view", "flat", "--threshold", 0).stdout
            self.assertRegex(flat, r"(?s)two/lib\.so +step.*one/lib\.so +step")
            self.assertRegex(run("top", profile, "--function", "step@one/lib.so").stdout, r"Samples: 200\d ")
        self.assertEqual(calls(trace, "step@two/lib.so"), {"step": 1})

    def test_code_that_the_linker_folded(self):
        names = [f"twin_number_{number}" for number in range(30)]
        source = self.write("twins.c", '#include "work.h"\n'
                            + "".join(f"APART void {name}(void) {{ WORK(1000); }}" for name in names)
                            + "APART void left(void) { WORK(2000); } APART void right(void) { WORK(2000); }"
                            + "int main(void) { twin_number_9(); right(); }")
        trace = self.record(self.build("p", source, "-fno-ipa-icf", "-ffunction-sections", "-fuse-ld=lld",
                                       "-Wl,--icf=all"))
        for name in "left", "right":
            self.assertEqual(calls(trace, name), {"left [shared with right]": 1})
        (name, count), = calls(trace, "twin_number_9").items()
        self.assertRegex(name, r"^twin_number_0 \[shared with twin_number_1 \| .* \| \d+ more\]$")
        self.assertRegex(run("top", trace, "--function", "twin_number_9").stdout, r"Samples: 200\d ")
        self.assertFalse([name for name in own_costs(trace) if "malloc [shared" in name or "exit [shared" in name])


class Choosing(NamesCase):
    def test_ways_to_name_a_function(self):
        trace = self.record(self.build("p", SOURCES / "templates.cpp", "-fno-ipa-icf", compiler="g++"))
        apples = "void shop::basket<int>::add<1000>(int)"
        crates = "void shop::basket<shop::basket<char>>::add<2000>(shop::basket<char>)"
        less = "shop::basket<int>::operator<(shop::basket<int> const&) const"
        for wanted, names in {"shop::basket::add": [apples, crates], "shop::basket<int>::add": [apples],
                              "shop::basket::add<2000>": [crates], "shop::basket::add(int)": [apples], crates: [crates],
                              "/add<[12]0+>/": [apples, crates], "shop::restock": ["shop::restock(long, int)"],
                              "_ZN4shop6basketIiE3addILi1000EEEvi": [apples],
                              "shop::basket::operator<": [less]}.items():
            with self.subTest(wanted):
                self.assertEqual(calls(trace, wanted), dict.fromkeys(names, 1))
        self.assertIn("no function", run("top", trace, "--function", "shop::basket", status=1).stderr)
        stacks = self.write("stacks", b"_dl_lookup_map;do_lookup_x;lookup_type;look_up 1\n")
        self.assertIn("did you mean 'look_up' or", run("top", stacks, "--function", "lookup", status=1).stderr)
        for command, status in ("find", 0), ("dump", 0), ("calls", 0), ("account", 1), ("top", 1):
            with self.subTest(command):
                self.assertIn("did you mean 'shop::restock(long, int)'",
                              run(command, trace, "--function", "retsock", status=status).stderr)
                self.assertIn("not a regular expression", run(command, trace, "--function", "/(/", status=2).stderr)
