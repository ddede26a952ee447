"""Each view of the served page and of a report works in Firefox. The tests in Chromium check what they show."""
from firefox import Firefox
from recording import RecordingCase
from support import folded, run
from viewing import Viewing

SECTION = "document.querySelector('main > section:not([hidden])')"
# How many colours the view's largest canvas has.
COLOURS = f"""(() => {{
  const [canvas] = [...{SECTION}.querySelectorAll('canvas')].sort((a, b) => b.height - a.height);
  if (!canvas || !canvas.width || !canvas.height) return 0;
  const {{data}} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
  return new Set(new Uint32Array(data.buffer)).size;
}})()"""
NOTE_ERRORS = """(() => {
  document.body.dataset.errors = '';
  for (const kind of ['error', 'unhandledrejection'])
    window.addEventListener(kind, event => {
      if (!event.defaultPrevented) document.body.dataset.errors += event.message || event.reason;
    });
})()"""


class Smoke(RecordingCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        run("record", "--emulate", "--", cls.build("fibonacci.c"), 20, **cls.place)
        cls.total = sum(folded(cls.folder / "perf.data").values())
        cls.page = Firefox(cls.folder / "profile")
        cls.addClassCleanup(cls.page.close)

    def visit_each_view(self, address):
        self.page.open(address)
        self.page.value(NOTE_ERRORS)
        self.assertIn(f"{self.total:,}", self.page.wait_for("document.getElementById('facts').textContent"))
        shown = {"flame": f"{COLOURS} > 10", "timeline": f"{COLOURS} > 10",
                 **{view: f"{SECTION}.innerText.includes('fibonacci')"
                    for view in ("chains", "functions", "source", "health")},
                 "tree": f"{SECTION}.innerText.includes('_start')"}
        for view, condition in shown.items():
            self.page.click(f"#tab-{view}")
            self.page.wait_for(f"{SECTION}.id === '{view}' && {condition}")
        self.page.call("WebDriver:Back")
        self.page.wait_for(f"{SECTION}.id === 'health'")
        self.assertEqual(self.page.value("document.getElementById('failure').textContent"), "")
        self.assertEqual(self.page.value("document.body.dataset.errors"), "")

    def test_the_served_page(self):
        with Viewing(**self.place) as view:
            self.visit_each_view(view.address)

    def test_a_report(self):
        self.tracefold("export", "-o", "report.html")
        self.visit_each_view((self.folder / "report.html").as_uri())
