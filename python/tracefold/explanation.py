"""Why one call of a function took longer than its median call."""
from ctypes import byref
from typing import Any, NamedTuple

from . import _structs as structs
from ._handle import Handle
from ._library import copied, library, text, written
from .calls import Clock
from .program import Location
from .values import Values, values_of


class ExplainedCall(NamedTuple):
    pid: int
    tid: int
    id: int
    end_id: int | None  # None if it returned on another thread.
    start_ticks: int
    ticks: int
    values: Values | None


class ExplainedPart(NamedTuple):
    """A path, or a wait. Each pair is the chosen call's and the median call's."""
    frames: tuple[str, ...]
    ticks: tuple[int, ...]
    calls: tuple[int, ...]


class Parting(NamedTuple):
    kind: str  # "branch", "loop" or "same"
    tid: int
    id: int
    address: int
    counts: tuple[int, ...]
    ticks: int
    location: Location
    leads_to: Location | None
    is_cut: bool


def parts(items: Any) -> list[ExplainedPart]:
    return [ExplainedPart(tuple(map(text, part.frames[:part.frame_count])), tuple(part.ticks), tuple(part.calls))
            for part in items]


class Explanation(Handle):
    """From Trace.explain(). Closing the trace closes it."""

    @property
    def _result(self) -> Any:
        return library.trf_explanation_result(self._address).contents

    def _call(self, side: int) -> ExplainedCall:
        call = self._result.calls[side]
        return ExplainedCall(call.pid, call.tid, call.id, call.end_id or None, call.start_ticks, call.ticks,
                             values_of(call.values.contents) if call.values else None)

    @property
    def function(self) -> str:
        return text(self._result.function)

    @property
    def clock(self) -> Clock:
        return copied(Clock, self._result.clock)

    @property
    def call_count(self) -> int:
        return int(self._result.call_count)

    @property
    def has_gap(self) -> bool:
        return bool(self._result.has_gap)

    @property
    def chosen(self) -> ExplainedCall:
        return self._call(0)

    @property
    def median(self) -> ExplainedCall:
        return self._call(1)

    @property
    def paths(self) -> list[ExplainedPart]:
        """Those that make the difference, the largest first."""
        return parts(self._result.paths[:self._result.path_count])

    @property
    def waits(self) -> list[ExplainedPart]:
        """System calls, and time while no code was traced."""
        return parts(self._result.waits[:self._result.wait_count])

    @property
    def parting(self) -> Parting | None:
        """Where the slower call goes its own way."""
        found = self._result.parting
        kind = (None, "branch", "loop", "same")[found.kind]
        return Parting(kind, found.tid, found.id, found.address, tuple(found.counts), found.ticks,
                       copied(Location, getattr(found, "from")),
                       copied(Location, found.to) if kind == "branch" else None, found.is_cut) if kind else None

    def text(self, *, json: bool = False, full_names: bool = False) -> str:
        """As `tracefold explain` prints it, less the commands."""
        view = structs.explanation_view(json=json, full_names=full_names)
        return text(written(library.trf_write_explanation, self._address, byref(view)))
