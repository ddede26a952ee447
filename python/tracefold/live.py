"""Samples as they are recorded."""
from ctypes import byref
from typing import Any

from . import _structs as structs
from ._handle import Handle
from ._library import call, encoded, library
from ._options import open_options, part, profile_options
from .monitor import Listener
from .profile import Profile
from .trace import Trace

WHERE = "pid", "tid", "cpu", "ids", "times_ns"


class Live(Handle):
    """An hwpmc log or perf's output, fed in by the caller. It takes Trace's options and a `**where`.

    Use it, and its trace, from one thread at a time.
    """

    def __init__(self, name: str = "live input", *, inlines: bool = False, **options: Any) -> None:
        where = part(**{key: options.pop(key) for key in WHERE if key in options})
        super().__init__(library.trf_live_close, None, library.trf_live_open, encoded(name),
                         byref(open_options(structs.progress(), **options)),
                         byref(profile_options(None, None, inlines, False, where)))

    def feed(self, data: bytes) -> None:
        """The next bytes, cut anywhere. Empty bytes end the input."""
        call(library.trf_live_feed, self._address, bytes(data), memoryview(data).nbytes)

    @property
    def has_ended(self) -> bool:
        return bool(library.trf_live_has_ended(self._address))

    @property
    def trace(self) -> Trace:
        """For the threads and warnings so far."""
        trace = Trace._part_of(self, library.trf_live_trace(self._address))
        trace._begin(Listener(None))
        return trace

    def profile(self, metric: str | None = None, *, event: str | None = None, counters_apart: bool = False,
                since_mark: bool = False) -> Profile:
        """Of the samples so far, which may be none."""
        options = profile_options(metric, event, False, counters_apart, part())
        return Profile._made_by(library.trf_live_profile, self._address, byref(options), since_mark)

    def mark(self) -> None:
        """Starts a new interval, after what the last profile() covered."""
        call(library.trf_live_mark, self._address)
