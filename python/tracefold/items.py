"""What bulk reads are made of. An array of either struct is a structured array to NumPy."""
from ctypes import Structure, byref, c_bool, c_uint8, c_uint32, c_uint64, create_string_buffer
from enum import IntEnum

from ._library import check, library, text

ERROR_TEXT_SIZE = 128


class Kind(IntEnum):
    ERROR = 0
    EVENT = 1
    INSTRUCTION = 2


class Event(IntEnum):
    SOFTWARE_DISABLED = 0
    HARDWARE_DISABLED = 1
    CPU_CHANGED = 2
    CLOCK_TICK = 3
    SYNC_POINT = 4
    INTERRUPT = 5
    TRANSACTION_BEGIN = 6
    TRANSACTION_COMMIT = 7
    TRANSACTION_ABORT = 8
    PTWRITE = 9
    MWAIT = 10
    SLEEP = 11
    EXECUTION_STOPPED = 12
    WAKE = 13
    SYSTEM_CALL = 14
    ARGUMENTS = 15
    RESULT = 16
    OMISSION = 17

    @property
    def text(self) -> str:
        return text(library.trf_event_text(self))


class Gap(IntEnum):
    UNMAPPED = 0
    MISSING_BINARY = 1
    BAD_INSTRUCTION = 2
    MISMATCH = 3
    RETURN_WITHOUT_CALL = 4
    ENDLESS_LOOP = 5
    OVERFLOW = 6
    BAD_PACKET = 7
    UNEXPECTED_PACKET = 8
    LOST_DATA = 9
    LOST_SWITCH_IN = 10
    LOST_SWITCH_OUT = 11
    UNCOUNTED_LOOP = 12

    @property
    def text(self) -> str:
        return text(library.trf_gap_text(self))


class CallKind(IntEnum):
    ENTER = 0
    EXIT = 1
    GAP = 2
    EVENT = 3
    FREQUENCY = 4
    ARGUMENT = 5
    CUSTOM = 6
    SWITCH = 7


class Item(Structure):
    """`kind` is a Kind, and `code` an Event or a Gap. An instruction's `value` is its address."""
    id: int
    value: int
    kind: int
    code: int
    size: int
    _fields_ = [("id", c_uint64), ("value", c_uint64), ("kind", c_uint8), ("code", c_uint8), ("size", c_uint8),
                ("reserved", c_uint8 * 5)]

    @property
    def error(self) -> str:
        """An error item's whole message."""
        message = create_string_buffer(ERROR_TEXT_SIZE)
        check(library.trf_item_error_text(byref(self), message))
        return text(message.value)

    def __repr__(self) -> str:
        return f"Item(id={self.id}, kind={Kind(self.kind).name}, code={self.code}, value={self.value:#x})"


class CallEvent(Structure):
    """`kind` is a CallKind. Calls.function() names `function`, and Calls.clock says what `ticks` are."""
    id: int
    ticks: int
    value: int
    function: int
    depth: int
    kind: int
    code: int
    is_unseen: bool
    _fields_ = [("id", c_uint64), ("ticks", c_uint64), ("value", c_uint64), ("function", c_uint32),
                ("depth", c_uint32), ("kind", c_uint8), ("code", c_uint8), ("is_unseen", c_bool),
                ("reserved", c_uint8 * 5)]

    def __repr__(self) -> str:
        return f"CallEvent(id={self.id}, kind={CallKind(self.kind).name}, function={self.function}, depth={self.depth})"
