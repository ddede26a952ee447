"""The views of `tracefold top`, as text or as rows of words."""
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_uint, pointer
from typing import NamedTuple

from . import _structs as structs
from ._handle import Handle
from ._library import call, check, encoded, fitting, library, numbered, text, until_null, written
from ._options import part
from .profile import Profile
from .trace import Trace

VIEWS = "calltree callgraph flat threads callers source assembly tree"  # By enum trf_top_view.
Named = str | tuple[str, str] | None  # A function, alone or with its binary.


class Word(NamedTuple):
    text: str  # Safe to show on a terminal.
    percent: float
    function: str | None
    image: str | None


class Row(NamedTuple):
    words: list[Word]
    columns: int  # This many words lead the row.
    thread: tuple[int, int] | None  # In the view of threads, its pid and tid.
    depth: int = 0  # In the tree.
    is_open: bool | None = None  # None for a row with nothing under it.


def function_struct(named: Named) -> structs.top_function:
    return structs.top_function(*map(encoded, named if isinstance(named, tuple) else (named,)))


class Top(Handle):
    """Starts with the critical chains. The views of source and assembly need the trace that gave the profile."""

    def __init__(self, profile: Profile, trace: Trace | None = None) -> None:
        super().__init__(library.trf_top_close, profile, library.trf_top_open, profile._address)
        self._profile, self._trace = profile, trace
        self.arrange()

    def arrange(self, view: str = "calltree", metric: str | None = None, *, threshold_percent: float | None = None,
                skiplink: bool = False, folds_recursion: bool = True, zoom: Named = None, subject: Named = None,
                pid: int | None = None, tid: int | None = None, hidden: str | Sequence[str] = (),
                full_names: bool = False, folds_start_up: bool = False, inverts: bool = False, opens_all: bool = False,
                sorts_by_inclusive: bool = False) -> None:
        """As struct trf_top_options."""
        made_with = self._profile._made_with
        patterns = [encoded(pattern) for pattern in ([hidden] if isinstance(hidden, str) else hidden)]
        self._options = structs.top_options(
            view=numbered(view, VIEWS), metric=encoded(metric), has_threshold=threshold_percent is not None,
            threshold_percent=threshold_percent or 0, skiplink=skiplink, folds_recursion=folds_recursion,
            zoom=function_struct(zoom), subject=function_struct(subject), filter=part(pid, tid),
            made_with=pointer(made_with) if made_with else None, hidden=(c_char_p * (len(patterns) + 1))(*patterns),
            full_names=full_names, folds_start_up=folds_start_up, inverts=inverts, opens_all=opens_all,
            sorts_by_inclusive=sorts_by_inclusive)
        call(library.trf_top_arrange, self._address, byref(self._checked_options()))

    def fold(self, index: int, how: str) -> None:
        """Changes a row of the tree: "close", "open" or "open_all". text() does not follow this."""
        self._checked_options()
        call(library.trf_top_fold, self._address, range(len(self))[index], numbered(how, "close open open_all"))

    def take_folds(self, earlier: "Top") -> None:
        """From the next arrange() on, the rows are open that were in the view of an earlier profile."""
        library.trf_top_take_folds(self._address, earlier._address)

    def _checked_options(self) -> structs.top_options:
        """Raises if the trace has been closed, as the view points into it."""
        self._options.trace = self._trace._address if self._trace else None
        return self._options

    @property
    def heading(self) -> str:
        return text(library.trf_top_heading(self._address))

    @property
    def titles(self) -> str:
        return text(library.trf_top_titles(self._address))

    @property
    def metrics(self) -> list[str]:
        return [text(name) for name in until_null(library.trf_top_metric, self._address)]

    def __len__(self) -> int:
        return int(library.trf_top_row_count(self._address))

    def __getitem__(self, index: int) -> Row:
        row = structs.top_row()
        self._checked_options()
        check(library.trf_top_row(self._address, range(len(self))[index], byref(row)))
        words = [Word(text(word.text), word.percent, *(name and text(name)
                                                       for name in (word.function.name, word.function.image)))
                 for word in row.words[:row.count]]
        return Row(words, row.columns, (row.thread.pid, row.thread.tid) if row.thread.has_tid else None,
                   row.depth, row.is_open if row.is_open or row.is_closed else None)

    def text(self, width: int = 0) -> str:
        """As `tracefold top` prints it. A width of 0 never wraps."""
        self._options.width = fitting(c_uint, width)
        return text(written(library.trf_write_top, self._profile._address, byref(self._checked_options())))
