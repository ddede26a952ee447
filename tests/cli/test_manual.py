"""The manual's commands. The tutorial's are run, and `...` in what it shows of their output is any text."""
import os
import re
import shlex
import shutil
import subprocess

from support import ROOT, TRACEFOLD, Case, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


class Manual(Case):
    def test_the_tutorial(self):
        shutil.copytree(ROOT / "examples", self.folder / "examples")
        environment = {**os.environ, "HOME": str(self.folder),
                       "PATH": f"{os.path.dirname(TRACEFOLD)}:{os.environ['PATH']}"}
        steps = re.findall(r"^\$ (.*)\n((?:[^$`].*\n)*)", (ROOT / "docs/tutorial.md").read_text(), re.M)
        self.assertGreater(len(steps), 10)
        for command, shown in steps:
            result = subprocess.run(command, shell=True, cwd=self.folder / "examples", env=environment, text=True,
                                    stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            self.assertEqual(result.returncode, 0, f"{command}\n{result.stdout}")
            for line in shown.splitlines():
                self.assertRegex(result.stdout, ".*".join(map(re.escape, line.split("..."))), command)

    def test_every_command_line_parses(self):
        lines = [line for page in PAGES for line in re.findall(
            r"(?:^ {4}|^\$ |^ {4}\$ |^(?=tracefold \w+ -)|&& |\| )tracefold (\w+ [^|&>#\n`]*)",
            page.read_text().replace("\\\n", ""), re.M)]
        self.assertGreater(len(lines), 40)
        for line in lines:
            command, *options = shlex.split(re.sub(r"\$\(.*?\)", "1", line))
            self.assertIn("Usage:", run(command, "--help", *options).stdout)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / file if file else page
                self.assertTrue(target.exists(), f"{page}: {file}")
                if anchor:
                    headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                    self.assertIn(anchor, [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings], page)
