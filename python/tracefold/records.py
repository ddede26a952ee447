"""An input's records and packets as they are stored."""
import threading
from collections.abc import Callable
from ctypes import byref, c_int64
from typing import Any, NamedTuple

from . import _structs as structs
from ._handle import Handle
from ._library import call, library, text, until_null, written
from ._options import Path, encoded_path, open_options, part
from .monitor import Listener, Monitor, Progress, interruptible

SIGNED, TEXT, ADDRESSES = 1, 3, 4  # Of enum trf_field_kind.


class Record(NamedTuple):
    file: str
    buffer: str | None  # For a PT packet, whose it is, such as "cpu 3".
    offset: int
    size: int
    type: str
    fields: dict[str, int | str | list[int]]


def value_of(field: structs.field) -> int | str | list[int]:
    if field.kind == TEXT:
        return text(field.text)
    if field.kind == ADDRESSES:
        return list(field.addresses[:field.number])
    return c_int64(field.number).value if field.kind == SIGNED else int(field.number)


def record_of(raw: structs.record) -> Record:
    return Record(text(raw.file), raw.buffer and text(raw.buffer), raw.offset, raw.size, text(raw.type),
                  {text(field.name): value_of(field) for field in raw.fields[:raw.field_count]})


class Records(Handle):
    """It takes inputs that cannot be decoded too. The options are those of Trace."""

    def __init__(self, path: Path = "perf.data", *, progress: Progress | None = None, **opening: Any) -> None:
        self._listener = Listener(progress)
        options = open_options(self._listener.struct, **opening)
        self._listener.run(lambda: Handle.__init__(self, library.trf_trace_close, None, library.trf_records_open,
                                                   encoded_path(path), byref(options)), waits=False)

    @property
    def warnings(self) -> list[str]:
        return [text(warning) for warning in until_null(library.trf_trace_warning, self._address)]

    def visit(self, visitor: Callable[[Record], bool | None], **where: Any) -> None:
        """Each record, and then each PT packet, until `visitor` returns False. It may run in another thread."""
        failures: list[BaseException] = []
        stopping = threading.Event()

        def take(_: object, record: Any) -> bool:
            try:
                return not stopping.is_set() and visitor(record_of(record.contents)) is not False
            except BaseException as failure:
                failures.append(failure)
                return False
        interruptible(lambda: call(library.trf_records_visit, self._address, byref(part(**where)), structs.VISIT(take),
                                   None), stopping.set)
        if failures:
            raise failures[0]

    def read(self, count: int | None = None, **where: Any) -> list[Record]:
        """The first `count`, or all."""
        records: list[Record] = []

        def keep(record: Record) -> bool:
            records.append(record)
            return count is None or len(records) < count
        self.visit(keep, **where)
        return records[:count]

    def text(self, *, json: bool = False, monitor: Monitor | None = None, **where: Any) -> str:
        """As `tracefold records` prints them."""
        options = structs.records_options(json=json, filter=part(**where),
                                          monitor=monitor._handle._address if monitor else None)
        return text((monitor or self)._listener.run(
            lambda: written(library.trf_write_records, self._address, byref(options)),
            monitor.stop if monitor else None))
