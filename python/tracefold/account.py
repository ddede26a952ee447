"""How long each function's calls took."""
from ctypes import byref, c_size_t, c_uint32, c_uint64
from typing import Any, NamedTuple

from . import _structs as structs
from ._handle import Handle
from ._library import copied, fitting, library, numbered, text, written
from .calls import Clock, Function
from .values import Values, values_of


class Latency(NamedTuple):
    """The whole calls of one function. Durations are in the clock's ticks."""
    function: Function
    clock: Clock
    calls: int
    min: int
    median: int
    p90: int
    p99: int
    max: int
    sum: int
    self_sum: int


class TimedCall(NamedTuple):
    function: Function
    clock: Clock
    pid: int
    tid: int
    id: int  # Of its first item.
    start_ticks: int
    ticks: int
    values: Values | None = None


class Account(Handle):
    """From Trace.durations(). It does not refer to the trace."""

    @property
    def _result(self) -> Any:
        return library.trf_account_result(self._address).contents

    @property
    def rows(self) -> list[Latency]:
        result = self._result
        return [Latency(copied(Function, row.function), copied(Clock, result.clock), row.count, row.min, row.median,
                        row.p90, row.p99, row.max, row.sum, row.self) for row in result.rows[:result.row_count]]

    @property
    def slowest(self) -> list[TimedCall]:
        """The slowest first."""
        result = self._result
        return [TimedCall(copied(Function, result.rows[call.row].function), copied(Clock, result.clock), call.pid,
                          call.tid, call.id, call.start_ticks, call.ticks,
                          values_of(call.values.contents) if call.values else None)
                for call in result.slowest[:result.slowest_count]]

    @property
    def incomplete_calls(self) -> int:
        """Left out, as their entry or exit was not seen."""
        return int(self._result.incomplete_calls)

    @property
    def calls_over_gaps(self) -> int:
        return int(self._result.calls_over_gaps)

    @property
    def suspensions(self) -> int:
        return int(self._result.suspensions)

    def count_below(self, row: int, ticks: int) -> int:
        """How many calls of rows[row] took less than this."""
        return int(library.trf_account_count_below(self._address, fitting(c_size_t, row), fitting(c_uint64, ticks)))

    def text(self, style: str = "text", *, key: str = "id", descending: bool = False, top: int = 0,
             unit: str = "fitting", csv_self: bool = False, histograms: bool = False) -> str:
        """As `tracefold account` prints it, in the style "text", "csv" or "json"."""
        view = structs.account_view(
            style=numbered(style, "text csv json"), key=numbered(key, "id count min median p90 p99 max sum self name"),
            descending=descending, top=fitting(c_uint32, top), unit=numbered(unit, "fitting s ms us ns ticks"),
            csv_self=csv_self, histograms=histograms)
        return text(written(library.trf_write_account, self._address, byref(view)))
