"""diff for people: short names, recursions, paired instances, a range for each side, and Markdown."""
import re

from names_support import NamesCase
from packets import Shapes, psb, stop
from support import folded, run, run_json


class Folded(NamesCase):
    def sides(self, before, after):
        return [self.write(name, "".join(f"{path} {cost}\n" for path, cost in costs.items()))
                for name, costs in (("before", before), ("after", after))]

    def rows(self, *arguments):
        """{label: change}"""
        return {row[1]: int(row[0]) for row in re.findall(r"^ +\d+ +\d+ +([-+]\d+) +\S+  (.*)",
                                                          run("diff", *arguments).stdout, re.M)}

    def pairs(self, before, after, *options):
        sides = self.sides({f"main;{name}": 10 for name in before}, {f"main;{name}": 20 for name in after})
        return {row["nameBefore"]: row["name"] for row in run_json("diff", *sides, *options)["functions"]
                if "nameBefore" in row}

    def test_names_are_short_but_tell_rows_apart(self):
        long = "void ns::Tree<" + "std::pair<int, long>, " * 100 + "int>::insert<char>(char const&)"
        paths = [f"_start;main;{name}" for name in (long, "f(int)", "f(char)")]
        sides = self.sides(dict.fromkeys(paths, 1), dict.fromkeys(paths, 3))
        self.assertEqual(set(self.rows(*sides, "--by", "function")), {"total", "ns::Tree::insert", "f(int)", "f(char)"})
        self.assertIn("...;main;ns::Tree::insert", self.rows(*sides))
        self.assertIn(paths[0], self.rows(*sides, "--full-names"))
        self.assertIn(long, [row["name"] for row in run_json("diff", *sides)["functions"]])

    def test_a_long_path_shows_where_it_parts_from_the_others_and_its_end(self):
        paths = [f"_start;main;a;b;c;{fork};d;e;f;g;h;i;j" for fork in "xy"]
        self.assertEqual(set(self.rows(*self.sides(dict.fromkeys(paths, 1), dict.fromkeys(paths, 2)), "--by", "path")),
                         {"total", "...;c;x;d;e;f;...;i;j", "...;c;y;d;e;f;...;i;j"})

    def test_a_recursion_is_one_row(self):
        paths = ["main" + ";f" * depth for depth in range(1, 301)] + ["main" + ";a;b" * n + ";c" for n in (1, 7, 40)]
        sides = self.sides(dict.fromkeys(paths, 1), dict.fromkeys(paths, 2))
        for options in [], ["--full-names"]:
            self.assertEqual(self.rows(*sides, "--by", "path", *options),
                             {"total": 303, "main;f{x300}": 300, "main;a{x40};b{x40};c": 3})
        self.assertEqual(self.rows(*sides, "--by", "path", "--inclusive")["main;f{x300}"], 300)
        self.assertEqual(sum(row["self"]["change"] == 1 for row in run_json("diff", *sides)["paths"]), 303)

    def test_instances_that_are_paired(self):
        for before, after in [("Box<int>::get() const", "Box<long>::get() const"),
                              ("int twice<int>(int)", "long twice<long>(long)"),
                              ("sum(std::vector<int>&)", "sum(std::vector<long>&)"),
                              ("<app::Rows<u32> as core::Iterator>::next", "<app::Rows<u64> as core::Iterator>::next"),
                              ("app::sum::<u32>", "app::sum::<u64>"),
                              ("a.org/x.Sum[go.shape.int]", "a.org/x.Sum[go.shape.int64]")]:
            self.assertEqual(self.pairs([before], [after]), {before: after})
            self.assertEqual(self.pairs([before], [after], "--exact-names"), {})
        self.assertEqual(self.pairs(["f<int>()", "f<char>()"], ["f<int>()", "f<long>()"]), {"f<char>()": "f<long>()"})
        self.assertEqual(self.pairs(["B<1>::f(int)", "B<1>::f(char)"], ["B<2>::f(char)", "B<2>::f(int)"]),
                         {"B<1>::f(int)": "B<2>::f(int)", "B<1>::f(char)": "B<2>::f(char)"})

    def test_what_is_not_paired(self):
        for before, after in [(["f<int>()"], ["f<long>()", "f<char>()"]), (["f<int>()"], ["f<int>()", "f<long>()"]),
                              (["f(int)"], ["f(long)"]), (["B<int>::f(int)"], ["B<int>::f(char)"]),
                              (["B<int>::f(int)"], ["B<long>::f(long, int)"]), (["a::f<int>()"], ["b::f<long>()"]),
                              (["<A<u8> as Debug>::fmt"], ["<A<u8> as Display>::fmt"]),
                              (["<A<u8> as Debug>::fmt"], ["<A<u16> as Display>::fmt"]),
                              (["operator<(A, A)"], ["operator<(B, B)"]),
                              (["a.org/x.Sum[int]"], ["b.org/x.Sum[uint]"]), (["[gap]"], ["[unknown]"])]:
            self.assertEqual(self.pairs(before, after), {})

    def test_the_gate_agrees_with_the_text(self):
        sides = self.sides({"main;f<int>();g": 100, "main;f<char>()": 900},
                           {"main;f<long>();g": 150, "main;f<char>()": 900})
        self.assertEqual(self.rows(*sides, "--inclusive", "--by", "function")["f (template arguments changed)"], 50)
        self.assertIn("f<long>() (was f<int>())", self.rows(*sides, "--inclusive", "--full-names"))
        self.assertEqual(self.rows(*sides, "--by", "path"), {"total": 50, "main;f;g": 50})
        for name in "f<int>", "f<long>":
            run("diff", *sides, "--function", name, "--fail-above", 50)
            self.assertIn("grew by 50%", run("diff", *sides, "--function", name, "--fail-above", 49, status=1).stderr)

    def test_markdown_starts_with_the_verdict(self):
        sides = self.sides({"main;f": 100, "main;g": 100}, {"main;f": 150, "main;g": 100})
        for options, status, start in [
                ("", 0, "`samples` grew by 25%."),
                ("--fail-above 25", 0, "**Passed:** `samples` grew by 25%; the limit is 25%."),
                ("--fail-above 25 --function f", 1, "**Failed:** `samples` of `f` grew by 50% (100 to 150, with"),
                ("--fail-above 25 --function absent", 1, "**Failed:** the limit cannot be checked: `neither")]:
            run("diff", *sides, *options.split(), "-o", "comment.md", status=status)
            comment = (self.scratch / "comment.md").read_text()
            self.assertEqual(comment[:len(start)], start)
            self.assertNotIn("\\x60", comment)
            self.assertIn("\n| +50 | +50.00% | 100 | 150 | `f` |\n", comment)

    def test_markdown_keeps_names_in_code_spans(self):
        names = ["operator|", "a`b", "a\\|b", "</details><b>", "@someone #1 [x](y)", "a\x1bb"]
        text = run("diff", *self.sides({"main": 1}, dict.fromkeys(names, 5)), "--format", "markdown").stdout
        self.assertLessEqual({"operator\\|", "a\\x60b", "a\\x5c\\|b", *names[3:5], "a\\x1bb"},
                             set(re.findall(r"^(?:\| [-+\w.%]+ ){4}\| `([^`]*)` \|$", text, re.M)))
        self.assertNotRegex(re.sub("`[^`]*`", "", text), r"[`@#\[\\]|<b>")

    def test_markdown_fits_a_comment(self):
        for width in 5, 3000, 100000:
            names = [f"f{n}" + "|" * width for n in range(min(2000, 900000 // width))]
            sides = self.sides(dict.fromkeys(names, 1), dict.fromkeys(names, 2))
            text = run("diff", *sides, "--format", "markdown", "--top", 0, "--full-names").stdout
            self.assertLess(len(text.encode()), 65536)
            left_out = sum(map(int, re.findall(r"^(\d+) more changed", text, re.M)))
            self.assertEqual(text.count("| +1 |") + left_out, 2 * len(names))


class Ranges(Shapes):
    def test_each_side_has_its_own(self):
        trace = self.bundle(psb(1000, self.line) + stop(self.line + 4))
        early, late = (folded(trace, *bounds)["line"] for bounds in (("--to", 2), ("--from", 3)))
        self.assertNotEqual(early, late)
        for words in ([trace, "--before-to", 2, "--after-from", 3],
                      [trace, trace, "--from", 3, "--before-from", 0, "--before-to", 2]):
            total = run_json("diff", *words)["total"]
            self.assertEqual((total["before"], total["after"]), (early, late))
        self.assertIn("nothing ran in the range of AFTER", self.refusal("diff", trace, "--after-from", "9s"))
        self.assertIn("two files", self.refusal("diff", trace, status=2))
