"""The commands of docs/ci.md, on the example as it is and with a regression planted in it."""
import os
import re
import shutil
import subprocess

from support import ROOT, TRACEFOLD, Case


class Recipe(Case):
    def shell(self, script):
        environment = {**os.environ, "HOME": str(self.folder),
                       "PATH": f"{os.path.dirname(TRACEFOLD)}:{os.environ['PATH']}"}
        return subprocess.run(["sh", "-ec", script], cwd=self.folder, env=environment, text=True, capture_output=True)

    def test_a_regression_fails_and_is_named(self):
        baseline, gate = re.findall(r"^```sh\n(.*?)^```", (ROOT / "docs/ci.md").read_text(), re.M | re.S)
        source, comment = self.folder / "wordcount.c", self.folder / "comment.md"
        shutil.copy(ROOT / "examples/wordcount.c", source)
        # The example's poor hash function is the regression, so the baseline has a good one.
        slow = source.read_text()
        source.write_text(slow.replace("(unsigned char)word[4]", "strtoul(word + 4, NULL, 10)"))
        for script in baseline, gate:
            result = self.shell(script)
            self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(comment.read_text(), r"^\*\*Passed:\*\* `instructions` did not change")

        source.write_text(slow)
        result = self.shell(gate)
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertRegex(comment.read_text(), r"^\*\*Failed:\*\* `instructions` grew by")
        self.assertRegex(re.search(r"^\| \+.*", comment.read_text(), re.M)[0], "strcmp")
