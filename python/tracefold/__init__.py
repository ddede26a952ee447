"""Intel PT traces, XRay logs and sampled profiles, through libtracefold.

    with tracefold.open("perf.data") as trace:
        for batch in trace.threads[0].cursor(forwards=True).batches():
            items = numpy.asarray(batch)
"""
from ._library import (ArgumentError, Error, FileError, InputError, NoItemError, UnavailableError, UnsupportedError,
                       WrongKindError, library, text)
from .calls import Calls, Clock, Function, Latency
from .cursor import Cursor, Frame, Location
from .items import CallEvent, CallKind, Event, Gap, Item, Kind
from .profile import Metric, Profile
from .trace import Thread, ThreadStats, Trace

open = Trace
__version__ = text(library.trf_version())
__all__ = [
    "ArgumentError", "CallEvent", "CallKind", "Calls", "Clock", "Cursor", "Error", "Event", "FileError", "Frame",
    "Function", "Gap", "InputError", "Item", "Kind", "Latency", "Location", "Metric", "NoItemError", "Profile",
    "Thread", "ThreadStats", "Trace", "UnavailableError", "UnsupportedError", "WrongKindError", "open",
]
