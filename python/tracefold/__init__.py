"""Intel PT traces, XRay logs and sampled profiles, through libtracefold.

    with tracefold.open("perf.data") as trace:
        for batch in trace.threads[0].cursor(forwards=True).batches():
            items = numpy.asarray(batch)
"""
from ._library import (ArgumentError, Error, FileError, InputError, NoItemError, StoppedError, UnavailableError,
                       UnsupportedError, WrongKindError, library, printable, text)
from ._options import Code, PtSettings
from .account import Account, Latency, TimedCall
from .calls import Calls, Clock, Function
from .cursor import Cursor, Frame
from .diff import Change, Diff, Verdict
from .explanation import ExplainedCall, ExplainedPart, Explanation, Parting
from .items import CallEvent, CallKind, Event, Gap, Item, Kind
from .live import Live
from .monitor import Monitor
from .navigator import Call, Edge, Navigator
from .profile import Entry, ExportFormat, Metric, Profile, export_formats
from .program import Location, Mapping, Program, Symbol
from .records import Record, Records
from .search import Match, Query, Search
from .thread import Thread, ThreadStats
from .top import Row, Top, Word
from .trace import Trace
from .values import Values
from .viewer import Viewer

open = Trace
__version__ = text(library.trf_version())
__all__ = [
    "Account", "ArgumentError", "Call", "CallEvent", "CallKind", "Calls", "Change", "Clock", "Code", "Cursor", "Diff",
    "Edge", "Entry", "Error", "Event", "ExplainedCall", "ExplainedPart", "Explanation", "ExportFormat", "FileError",
    "Frame", "Function", "Gap", "InputError", "Item", "Kind", "Latency", "Live", "Location", "Mapping", "Match",
    "Metric", "Monitor", "Navigator", "NoItemError", "Parting", "Profile", "Program", "PtSettings", "Query", "Record",
    "Records", "Row", "Search", "StoppedError", "Symbol", "Thread", "ThreadStats", "TimedCall", "Top", "Trace",
    "UnavailableError", "UnsupportedError", "Values", "Verdict", "Viewer", "Word", "WrongKindError", "export_formats",
    "open", "printable",
]
