"""XRay's shared objects get the numbers that the loader's order gives them."""
import xray_files as xray
from names_support import NamesCase
from support import CLANG, folded, run, tool

# As compiler-rt does it, which has this only from LLVM 20 on.
REGISTER = """int __xray_register_dso(const char *name);
__attribute__((constructor)) static void start(void) { __xray_register_dso("%s"); }"""
PROGRAM = """#include <dlfcn.h>
int puts(const char *text);
int __xray_register_dso(const char *name) { return puts(name); }
int main(int count, char **paths) { while (*++paths) dlopen(*paths, RTLD_NOW); }
"""
NEEDS = {"base": [], "side": [], "plain": ["side"], "left": ["base"], "right": ["plain", "base"], "alone": [],
         "late": [], "later": []}


class Objects(NamesCase):
    def link(self, name, text, needs, *flags):
        self.build("code.o", self.write("source.c", text), "-c", "-fPIC", "-fxray-instrument",
                   "-fxray-instruction-threshold=1", compiler=CLANG)
        self.build(name, "code.o", "-Wl,--no-as-needed,-rpath,$ORIGIN", "-L.", *(f"-l{need}" for need in needs), *flags)

    def setUp(self):
        super().setUp()
        for name, needs in NEEDS.items():
            text = f"void {name}(void) {{}}" + (REGISTER % name) * (name != "plain")
            self.link(f"lib{name}.so", text, needs, "-shared")
        self.link("p", PROGRAM, ["left", "alone", "right", "base"], "-rdynamic")

    def log(self, *loaded):
        """Each object's first function takes as long as its number. Also returns the right profile."""
        numbers = dict(enumerate(tool("./p", *(f"./lib{name}.so" for name in loaded)).split(), 1))
        records = [(kind, number << 24 | 1, 100 * number + number * (kind == xray.EXIT))
                   for number in numbers for kind in (xray.ENTER, xray.EXIT)]
        return self.write("log", xray.basic([(5, records)])), {name: number for number, name in numbers.items()}

    def maps(self, *names):
        return [f"--binary={name if '.' in name or name == 'p' else f'lib{name}.so'}" for name in names]

    def test_linked_libraries(self):
        log, truth = self.log()
        self.assertEqual(len(truth), 5)
        for names in ["p", *sorted(truth)], [*truth, "p"]:
            self.assertEqual(folded(log, *self.maps(*names)), truth)
            self.assertEqual(run("top", log, *self.maps(*names)).stderr, "")
        self.assertEqual({name: cost for name, cost in folded(log, *self.maps("p", "left")).items() if "#" not in name},
                         {"left": truth["left"]})

        (self.scratch / "libplain.so").unlink()
        self.assertIn("the program needs libplain.so", run("top", log, *self.maps("p", *truth)).stderr)
        self.assertEqual({name[0] for name in folded(log, *self.maps("p", *truth))}, {"#"})

    def test_libraries_that_are_loaded_later(self):
        log, truth = self.log("late")
        self.assertEqual(folded(log, *self.maps("p", *truth)), truth)
        self.assertIn("liblate.so is taken for object 6", run("top", log, *self.maps("p", "late")).stderr)

        log, truth = self.log("later", "late")
        self.assertIn("liblate.so is not used", run("top", log, *self.maps("p", *truth)).stderr)
        self.assertEqual(truth.keys() - folded(log, *self.maps("p", *truth)).keys(), {"late", "later"})
        self.assertEqual(folded(log, *self.maps("p", *list(truth)[:5], "liblate.so@7", "liblater.so@6")), truth)
