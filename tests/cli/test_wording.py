"""The library's messages do not name the command's options: cli/support/remedies.c puts those in."""
import re

from support import ROOT, Case, run

# perf has this option too, and a message names perf's.
PERF_OPTIONS = "record with --call-graph dwarf"


class Library(Case):
    def setUp(self):
        super().setUp()
        self.commands = re.findall(r"^  (\w+) ", run("--help").stdout, re.M)
        self.assertIn("dump", self.commands)

    def found(self, pattern):
        return [f"{path.relative_to(ROOT)}: {text}" for path in sorted((ROOT / "src").rglob("*.[ch]"))
                for text in re.findall(r'"(?:\\.|[^"\\\n])*"', path.read_text().replace(PERF_OPTIONS, ""))
                if re.search(pattern, text)]

    def test_it_names_no_option(self):
        options = {option for command in self.commands
                   for option in re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", run(command, "--help").stdout, re.M)}
        self.assertLessEqual({"--binary", "--tid"}, options)
        self.assertEqual(self.found(rf"({'|'.join(options)})(?![\w-])"), [])

    def test_it_names_no_command(self):
        self.assertEqual(self.found(rf"(`|tracefold )({'|'.join(self.commands)})\b"), [])
