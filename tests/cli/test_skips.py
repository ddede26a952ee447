"""The runner of these tests: which skips it takes, and which tests it picks for a plain build."""
import os
import subprocess
import sys

from support import ROOT, Case

SAMPLE = """import unittest, skips
class Sample(unittest.TestCase):
    def test_lacking(self): self.skipTest(skips.NO_LLDB)
    def test_undeclared(self): self.skipTest("a whim")
    def test_misplaced(self): self.skipTest(skips.SANITIZED)
    @skips.only_without_sanitizer
    def test_plain(self): self.fail("the plain test ran")
"""


class Runner(Case):
    def check(self, argument, sanitizer, status, text):
        (self.folder / "test_sample.py").write_text(SAMPLE)
        result = subprocess.run([sys.executable, "-B", ROOT / "tests/run_tests.py", argument], cwd=self.folder,
                                env={**os.environ, "TRACEFOLD_SANITIZE": sanitizer}, capture_output=True, text=True)
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertIn(text, result.stderr)

    def test_only_declared_skips_pass(self):
        self.check("test_sample.Sample.test_lacking", "", 0, "skipped=1")
        self.check("test_sample.Sample.test_undeclared", "", 1, "was skipped: a whim")
        self.check("test_sample.Sample.test_misplaced", "", 1, "was skipped: a sanitizer")

    def test_what_a_sanitizer_skips_runs_without_one(self):
        self.check("--marked", "address", 0, "OK (skipped=1)")
        self.check("--marked", "", 1, "the plain test ran")
