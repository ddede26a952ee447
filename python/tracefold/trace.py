"""A recording, and the queries of it as a whole."""
from collections.abc import Callable, Iterable
from ctypes import byref, c_uint32, c_uint64
from typing import Any, TypeVar

from . import _structs as structs
from ._handle import Handle
from ._library import call, encoded, fitting, library, numbered, text, until_null, written
from ._options import (STYLES, Binary, Path, PtSettings, encoded_path, export_options, open_options, part, point,
                       profile_options)
from .account import Account, Latency, TimedCall
from .explanation import Explanation
from .monitor import Listener, Monitor, Progress
from .profile import Profile
from .search import Query, Search
from .thread import Thread
from .viewer import Viewer

Value = TypeVar("Value")
STREAM_ITEMS, STREAM_CALLS, STREAM_PATHS = 1, 2, 4


class Trace(Handle):
    """Any input that the command reads. A binary is a path, a path and its load address, or a Code.

    `**where` chooses a part: `pid`, `tid`, `cpu`, and `ids` or `times_ns` as (first, last), where None is open.
    A query with no `monitor` reports to `progress`, and adds its warnings to the trace's.
    """

    def __init__(self, path: Path = "perf.data", *, binaries: Iterable[Binary] = (), sysroot: Path | None = None,
                 jobs: int = 0, pt: PtSettings | None = None, kernel_dir: Path | None = None,
                 event_names: str | None = None, progress: Progress | None = None) -> None:
        self._begin(Listener(progress))
        options = open_options(self._listener.struct, binaries=binaries, sysroot=sysroot, jobs=jobs, pt=pt,
                               kernel_dir=kernel_dir, event_names=event_names)
        # Opening may be blocked on a pipe, and nothing else refers to the trace yet, so Ctrl-C does not wait for it.
        self._listener.run(lambda: Handle.__init__(self, library.trf_trace_close, None, library.trf_trace_open,
                                                   encoded_path(path), byref(options)), waits=False)

    def _begin(self, listener: Listener) -> None:
        self._listener = listener
        self._prepared: set[bool] = set()  # By whether it was with stacks.
        self._query_warnings: dict[str, None] = {}

    def _run(self, monitor: Monitor | None, options: Any, work: Callable[[], Value]) -> Value:
        """Does `work` with a monitor in its `options`, so that Ctrl-C stops this query and no other."""
        used = monitor or Monitor(self._listener.progress)
        options.monitor = used._handle._address
        try:
            result = used._listener.run(work, used.stop)
        finally:
            if not monitor:
                self._query_warnings.update(dict.fromkeys(used.warnings))
        if isinstance(result, Handle):
            result._resource.borrowed = used
        return result

    def _need(self, stacks: bool = False) -> None:
        """Comes before the calls that take no monitor, so that their long part can be interrupted."""
        if stacks not in self._prepared:
            self.prepare(stacks=stacks)

    def prepare(self, *, stacks: bool = False, inlines: bool = False, monitor: Monitor | None = None) -> None:
        """Does now the work that all queries share. With stacks, a later query of a range costs only that range."""
        options = structs.prepare_options(stacks=stacks, inlines=inlines)
        self._run(monitor, options, lambda: call(library.trf_trace_prepare, self._address, byref(options)))
        self._prepared |= {False, stacks and not inlines}

    @property
    def format(self) -> str:
        return text(library.trf_trace_format(self._address))

    @property
    def is_emulated(self) -> bool:
        return bool(library.trf_trace_is_emulated(self._address))

    @property
    def has_items(self) -> bool:
        return bool(library.trf_trace_has_stream(self._address, STREAM_ITEMS))

    @property
    def has_calls(self) -> bool:
        return bool(library.trf_trace_has_stream(self._address, STREAM_CALLS))

    @property
    def has_paths(self) -> bool:
        return bool(library.trf_trace_has_stream(self._address, STREAM_PATHS))

    def reads_file(self, path: Path) -> bool:
        """Whether writing to the file would harm the trace."""
        return bool(library.trf_trace_reads_file(self._address, encoded_path(path)))

    @property
    def warnings(self) -> list[str]:
        """What is missing from the results so far, and why."""
        return [*map(text, until_null(library.trf_trace_warning, self._address)), *self._query_warnings]

    @property
    def threads(self) -> list[Thread]:
        return [Thread(self, index) for index in range(library.trf_trace_thread_count(self._address))]

    def search(self, *queries: Query, monitor: Monitor | None = None, **where: Any) -> Search:
        """For what matches any of the queries, in one pass."""
        options = structs.search_options(filter=part(**where))
        return self._run(monitor, options, lambda: Search(self, queries, options))

    def profile(self, metric: str | None = None, *, event: str | None = None, inlines: bool = False,
                counters_apart: bool = False, all_metrics: bool = False, monitor: Monitor | None = None,
                **where: Any) -> Profile:
        """With `all_metrics`, it is one to save: it has all that are quick to get, and the trace's warnings."""
        options = profile_options(metric, event, inlines, counters_apart, part(**where))
        make = library.trf_profile_all_from_trace if all_metrics else library.trf_profile_from_trace
        profile = self._run(monitor, options, lambda: Profile._made_by(make, self._address, byref(options)))
        options.monitor = None
        profile._made_with = options
        return profile

    def durations(self, function: str | None = None, *, inlines: bool = False, untimed: bool = False,
                  recursive_only: bool = False, slowest: int = 0, monitor: Monitor | None = None,
                  **where: Any) -> Account:
        """All that `tracefold account` knows. It keeps this many of the `slowest` calls."""
        options = structs.account_options(
            function=encoded(function), inlines=inlines, untimed=untimed, recursive_only=recursive_only,
            slowest=fitting(c_uint32, slowest), filter=part(**where))
        return self._run(monitor, options, lambda: Account(
            library.trf_account_free, None, library.trf_account_from_trace, self._address, byref(options)))

    def account(self, function: str | None = None, **options: Any) -> list[Latency]:
        """The rows of durations()."""
        with self.durations(function, **options) as account:
            return account.rows

    def explain(self, function: str | None = None, *, id: int | None = None, untimed: bool = False,
                monitor: Monitor | None = None, **where: Any) -> Explanation:
        """The slowest call against the median one; or the call that holds item `id` of the thread `tid`."""
        options = structs.explain_options(function=encoded(function), untimed=untimed, has_id=id is not None,
                                          id=fitting(c_uint64, id or 0), filter=part(**where))
        return self._run(monitor, options, lambda: Explanation(
            library.trf_explanation_free, self, library.trf_explain_call, self._address, byref(options)))

    def slowest_calls(self, function: str | None = None, count: int = 10, **options: Any) -> list[TimedCall]:
        """The slowest first. The options are those of durations()."""
        with self.durations(function, slowest=count, **options) as account:
            return account.slowest

    def info(self, *, json: bool = False, monitor: Monitor | None = None, **where: Any) -> str:
        """As `tracefold info` prints it."""
        options = structs.info_options(json=json, filter=part(**where))
        return text(self._run(monitor, options, lambda: written(library.trf_write_info, self._address, byref(options))))

    def call_tree(self, function: str | None = None, *, style: str = "text", inlines: bool = False,
                  events: bool = False, depth: int = 0, min_ids: int | None = None, min_ns: float | None = None,
                  monitor: Monitor | None = None, **where: Any) -> str:
        """As `tracefold calls` prints it."""
        options = structs.call_tree_options(
            function=encoded(function), style=numbered(style, STYLES), inlines=inlines, events=events,
            depth=fitting(c_uint32, depth), min_duration=point(min_ids, min_ns), filter=part(**where))
        return text(self._run(monitor, options,
                              lambda: written(library.trf_write_call_tree, self._address, byref(options))))

    def export(self, format: str, metric: str | None = None, *, event: str | None = None, inlines: bool = False,
               counters_apart: bool = False, image: str | None = None, max_bytes: int = 0, lines: bool = False,
               vertex_label: str | None = None, edge_label: str | None = None, vertex_colour: str | None = None,
               edge_colour: str | None = None, max_nodes: int = 0, monitor: Monitor | None = None,
               **where: Any) -> bytes:
        """In any format of export_formats(), as struct trf_export_options describes."""
        options = profile_options(metric, event, inlines, counters_apart, part(**where))
        drawing = export_options(format, None, image=image, max_bytes=max_bytes, lines=lines, vertex_label=vertex_label,
                                 edge_label=edge_label, vertex_colour=vertex_colour, edge_colour=edge_colour,
                                 max_nodes=max_nodes)
        return self._run(monitor, options,
                         lambda: written(library.trf_export_trace, self._address, byref(options), byref(drawing)))

    def viewer(self, metric: str | None = None, *, event: str | None = None, inlines: bool = False,
               counters_apart: bool = False, input_words: Iterable[str] = (), **where: Any) -> Viewer:
        """The commands that its page offers have `input_words`, such as ["--binary", "a.out"]."""
        return Viewer(self, profile_options(metric, event, inlines, counters_apart, part(**where)), input_words)

    def save_bundle(self, folder: Path, *, compact: bool = False) -> None:
        """With its binaries, for LLDB, in a folder that is new or empty."""
        self._listener.run(lambda: call(library.trf_save_bundle, self._address, encoded_path(folder), compact))
