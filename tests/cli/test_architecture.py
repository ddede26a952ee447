"""The layers of docs/architecture.md are those of the code."""
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs/architecture.md").read_text()
LAYERS = re.findall(r"^\| `src/(\w+)` \|", PAGE, re.MULTILINE)  # The highest first.


def imports(folder):
    for path in (ROOT / folder).rglob("*.[ch]"):
        for header in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
            yield str(path.relative_to(ROOT)), header


class Architecture(unittest.TestCase):
    def test_the_page_lists_every_layer_and_names_only_files_that_exist(self):
        self.assertCountEqual(LAYERS, [folder.name for folder in (ROOT / "src").iterdir()])
        for name in re.findall(r"`(\w+/[\w/]+\.[ch])`", PAGE):
            self.assertTrue(any((ROOT / top / name).exists() for top in (".", "src", "recorder")), name)

    def test_imports_run_downwards(self):
        for place, layer in enumerate(LAYERS):
            upwards = [pair for pair in imports(f"src/{layer}") if pair[1].split("/")[0] not in LAYERS[place:]]
            self.assertEqual(upwards, [])

    def test_no_view_or_query_knows_a_format_or_a_processor(self):
        known = [pair for layer in ("view", "query") for pair in imports(f"src/{layer}")
                 if pair[1].startswith(("source/", "format/", "arch/x86/"))]
        self.assertEqual(known, [("src/view/dump/records.c", "format/records.h")])

    def test_the_command_uses_only_the_public_api(self):
        self.assertEqual([pair for folder in ("cli", "debugger", "server") for pair in imports(folder)
                          if (ROOT / "src" / pair[1]).exists()], [])
