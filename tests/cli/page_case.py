"""What the tests of the page share: a browser for each class, and the page as a report or as served by `view`."""
import os

from browser import Browser
from recording import RecordingCase
from support import TRACEFOLD, tool
from viewing import Viewing

STACKS = {"main;parse;copy": 100, "main;parse": 150, "main;render;copy": 500, "main;render": 50, "main;sum": 200}
SHOWN = "section:not([hidden])"
CANVAS = SHOWN + " canvas"


def number(text):
    return int(text.replace(",", ""))


class PageCase(RecordingCase):
    is_live = False

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.page = Browser(cls.folder / "browser")
        cls.addClassCleanup(cls.page.close)

    def setUp(self):
        self.view = None

    def tearDown(self):
        own = ("file:", "data:", *([self.view.address] if self.view else []))
        self.assertEqual([url for url in self.page.requests if not url.startswith(own)], [])
        problems, self.page.problems = self.page.problems, []
        self.assertFalse(problems and str(problems)[:2000])

    def save(self, name, stacks):
        (self.folder / name).write_text("".join(f"{stack} {cost}\n" for stack, cost in stacks.items()))
        return self.folder / name

    def report(self, *arguments, command="export", **options):
        path = self.folder / f"{len(list(self.folder.glob('*.html')))}.html"
        self.tracefold(command, *arguments, "-o", path, **options)
        return path

    def show(self, *arguments, theme="light", fragment="", **options):
        if self.is_live:
            self.view = Viewing(*arguments, **{**self.place, **options})
            self.addCleanup(lambda view: self.assertEqual(view.end(), 0, view.errors), self.view)
        self.page.open(self.view.address if self.is_live else self.report(*arguments, **options), theme, fragment)
        return self.page

    def frame_at(self, x, depth):
        """The tooltip at a share of the flame graph's width, and so many rows from its top."""
        self.page.mouse("mouseMoved", CANVAS, x, 20 + 22 * depth)
        return self.tip()

    def tip(self):
        return self.page.each("#tip:not([hidden]) > *", "it.textContent")

    def pixels(self, depth):
        """Red, green, blue and opacity along a row of the flame graph, above its text."""
        # Through a copy, as Chromium warns when one canvas is read twice.
        flat = self.page.each(CANVAS, f"""{{
            const copy = new OffscreenCanvas(it.width, 1).getContext('2d');
            copy.drawImage(it, 0, -{14 + 22 * depth});
            return [...copy.getImageData(10, 0, it.width - 21, 1).data];
        }}""")[0]
        return list(zip(*[iter(flat)] * 4))

    def chosen(self):
        return self.page.text(SHOWN + " .detail b")

    def column(self, selector, place):
        return [row[place] for row in self.page.rows(selector)]

    def search(self, text):
        """Leaves the focus in the field."""
        self.page.press("/")
        self.page.call("Input.insertText", text=text)
        self.page.settle()

    def run_command(self, text):
        """Runs a command that the page gave, in a shell."""
        return tool("bash", "-c", text.replace("tracefold", '"$0"', 1), os.fspath(TRACEFOLD), **self.place)
