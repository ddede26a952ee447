"""Figures have a decimal point, whatever locale the calling program has set."""
import locale
import os
import subprocess
from unittest import mock

import tracefold
from support import Case

# The sanitizer's runtime is for this process, not for the tools that it starts.
os.environ.pop("LD_PRELOAD", None)


class DecimalComma(Case):
    def setUp(self):
        super().setUp()
        (self.folder / "map").write_text("<code_set_name> ASCII\nCHARMAP\n<U002C> \\x2c\nEND CHARMAP\n")
        # It warns of the other categories, and so fails, but it writes the locale.
        subprocess.run(["localedef", "-c", "-f", self.folder / "map", self.folder / "comma"], capture_output=True,
                       input=b'LC_NUMERIC\ndecimal_point "<U002C>"\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n')
        self.addCleanup(locale.setlocale, locale.LC_NUMERIC, "C")
        with mock.patch.dict(os.environ, LOCPATH=str(self.folder)):
            locale.setlocale(locale.LC_NUMERIC, "comma")
        self.assertEqual(locale.localeconv()["decimal_point"], ",")

    def test_views_of_profiles(self):
        before = tracefold.Profile.from_bytes(b"a;c 5\nb;c 3\n")
        after = tracefold.Profile.from_bytes(b"a;c 6\nb;c 3\n")
        self.assertIn("+12.50%", tracefold.Diff(before, after).text())
        top = tracefold.Top(before)
        for view, figure in ("calltree", "c(62.5%)"), ("callgraph", "a:62.5"):
            top.arrange(view)
            self.assertIn(figure, top.text())
