"""What gdb needs to debug a trace, which has no stack to unwind and no values. extension.c answers it."""
import os
import re
import struct
from typing import Any, NamedTuple

import gdb  # type: ignore
from gdb.unwinder import Unwinder, register_unwinder  # type: ignore

# Placeholders, at addresses that x86-64 cannot have. frames.c gives the first three their contents.
SIGNAL_CODE = 0xbad0 << 48
SIGNAL_FRAMES = 0xbad1 << 48
CALLS = 0xbb << 56
FRAME_BASE = 0xbad38 << 44
PLACEHOLDERS = range(SIGNAL_CODE, 0xbad4 << 48)
SIGNAL_FRAME_SIZE = 256
CALL = struct.Struct("<4Q")
CALLS_AT_ONCE = 8
HANDLER, ROOT = 1, 2

NO_VALUES = "A trace has no values, so nothing can be watched. Set a breakpoint on the code that writes it."
OWN_BREAKPOINT = re.compile(r"(?:master|shlib events|jit events) +keep +\w+ +0x(\w+)")
SETTINGS = [
    "sysroot",  # The stub names files of this machine.
    "remotetimeout 1000000",
    "print frame-arguments none",
    "print entry-values no",
    "print thread-events off",
    "breakpoint always-inserted on",
]


def ask(request: str, failure: str = "The trace has no answer.") -> str:
    reply = gdb.selected_inferior().connection.send_packet(f"qtracefold.{request}")
    if not reply or not reply.startswith(b"OK"):
        raise gdb.GdbError(failure)
    return str(reply[2:].decode())


def is_connected() -> bool:
    return isinstance(gdb.selected_inferior().connection, gdb.RemoteTargetConnection)


def thread_number() -> int:
    if not is_connected() or not gdb.selected_thread():
        raise gdb.GdbError("The trace is closed.")
    return int(gdb.selected_thread().ptid[1])


def quietly(command: str) -> str:
    return str(gdb.execute(command, to_string=True))


def word(number: int) -> Any:
    return gdb.Value(number.to_bytes(8, "little"), gdb.selected_inferior().architecture().integer_type(64, False))


class Call(NamedTuple):
    address: int
    function: int
    depth: int
    kind: int


class FrameId(NamedTuple):
    sp: Any
    pc: Any
    special: Any


class TraceUnwinder(Unwinder):  # type: ignore[misc]
    """Gives gdb the trace's calls. It asks from the innermost outwards, and adds inlined frames itself."""

    def __init__(self) -> None:
        super().__init__("tracefold")
        self.calls: list[Call] = []
        self.index = 0

    def call(self, index: int) -> Call:
        while len(self.calls) <= index:
            address = CALLS + (thread_number() << 32) + CALL.size * len(self.calls)
            records = gdb.selected_inferior().read_memory(address, CALL.size * CALLS_AT_ONCE)
            self.calls += [Call(*record) for record in CALL.iter_unpack(bytes(records))]
        return self.calls[index]

    def __call__(self, frame: Any) -> Any:
        if not is_connected():
            return None
        if int(frame.read_register("rip")) % 2**64 == SIGNAL_CODE:
            return None
        # A register is unavailable in the innermost frame, and "not saved" in its callers.
        if frame.read_register("fop").is_optimized_out:
            self.index += 1
        else:
            self.calls, self.index = [], 0
        call, caller = self.call(self.index), self.call(self.index + 1)
        if call.kind == ROOT and self.index:
            return None

        unwound = frame.create_unwind_info(FrameId(word(FRAME_BASE), word(call.function), word(call.depth)))
        if call.kind == HANDLER and caller.address:
            unwound.add_saved_register("rip", word(SIGNAL_CODE))
            unwound.add_saved_register("rsp", word(SIGNAL_FRAMES + SIGNAL_FRAME_SIZE * (self.index + 1)))
            return unwound
        unwound.add_saved_register("rip", word(caller.address))
        if caller.kind == ROOT:  # gdb's own unwinder ends a backtrace cleanly there, if it has these.
            unwound.add_saved_register("rsp", word(FRAME_BASE))
            unwound.add_saved_register("rbp", word(FRAME_BASE))
        return unwound


class Unavailable:
    def to_string(self) -> str:
        return "<unavailable>"


def hide_placeholder(value: Any) -> Unavailable | None:
    """gdb works out the addresses of local variables from a frame's placeholder."""
    try:
        is_pointer = value.type.strip_typedefs().code in (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_INT)
        return Unavailable() if is_pointer and int(value) % 2**64 in PLACEHOLDERS else None
    except gdb.error:
        return None


class Finish(gdb.Command):  # type: ignore[misc]
    """Run until the selected frame is left. In reverse, run back to its call.
A trace has no values, so none is shown as returned."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        # gdb's own command takes an unavailable register for 0, and shows that as the result.
        thread, selected = thread_number(), gdb.selected_frame()
        if argument:
            raise gdb.GdbError('The "finish" command does not take any arguments.')
        if not selected.older():
            raise gdb.GdbError('"finish" not meaningful in the outermost frame.')
        calls, inlined, frame = 0, 0, selected
        while frame := frame.newer():
            calls += frame.type() == gdb.NORMAL_FRAME
        frame = selected
        while frame.type() == gdb.INLINE_FRAME:
            inlined, frame = inlined + 1, frame.older()
        if frame.type() == gdb.SIGTRAMP_FRAME:
            calls -= 1
        forwards = "Forward" in quietly("show exec-direction")  # The parameter misses a reverse-finish.
        address = ask(f"finish:{thread:x},{forwards:x};{calls:x},{inlined:x}", "The trace does not show this frame.")
        if from_tty:
            gdb.write(f"Run {'till exit from' if forwards else 'back to call of'} {quietly('frame').splitlines()[0]}\n")
        gdb.execute(f"advance *0x{address}")


class Refusal(gdb.Command):  # type: ignore[misc]
    """Not possible in a trace, which has no values."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        raise gdb.GdbError(NO_VALUES)


class Prefix(gdb.Command):  # type: ignore[misc]
    """Places in the trace, by the ids that tracefold's other commands show."""


class ShowId(gdb.Command):  # type: ignore[misc]
    """Show the id of the selected thread's next instruction."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        here, last = (int(number, 16) for number in ask(f"id:{thread_number():x}").split())
        gdb.write(f"tid {thread_number()}, id {here} of {last}\n")


class GoTo(gdb.Command):  # type: ignore[misc]
    """Go to an id of the selected thread, or of another.
Usage: tracefold goto ID [TID]"""

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        if not (match := re.fullmatch(r"(\d+)(?: +(\d+))?", argument.strip())):
            raise gdb.GdbError("Usage: tracefold goto ID [TID]")
        item, tid = int(match[1]), int(match[2] or thread_number())
        ask(f"id:{tid:x}", f"This process has no thread with tid {tid}.")
        if ask(f"goto:{tid:x},{item:x}", f"Thread {tid} has no id {item}."):
            raise gdb.GdbError(f"Another program runs there. For it, run `tracefold debug --tid {tid} --id {item}`.")
        quietly("maintenance flush register-cache")
        quietly("info threads")
        next(thread for thread in gdb.selected_inferior().threads() if thread.ptid[1] == tid).switch()
        session.catch_up()
        # A step that goes nowhere makes gdb, and any front end, take it for a stop.
        session.is_jumping = True
        try:
            gdb.execute("stepi")
        finally:
            session.is_jumping = False


class Session:
    """Keeps the stub informed of what the protocol does not say, and gdb of what changes behind its back."""

    def __init__(self) -> None:
        self.own_breakpoints: list[str] | None = None
        self.told = ""
        self.is_jumping = False

    def begin_step(self, stride: str) -> None:
        if is_connected():
            ask(f"stride:{'none' if self.is_jumping else stride}")

    def forget_breakpoints(self, _event: Any) -> None:
        self.own_breakpoints = None

    def tell_breakpoints(self, deleted: Any = None) -> None:
        if not is_connected() or any(thread.is_running() for thread in gdb.selected_inferior().threads()):
            return
        if self.own_breakpoints is None:
            self.own_breakpoints = OWN_BREAKPOINT.findall(quietly("maintenance info breakpoints"))
        addresses = [f"{location.address:x}" for point in gdb.breakpoints() if point.enabled and point is not deleted
                     for location in point.locations if location.enabled and location.address]
        request = f"breakpoints:{','.join(addresses)};{','.join(self.own_breakpoints)}"
        if request != self.told:
            ask(request)
            self.told = request

    def take_breakpoint(self, point: Any) -> None:
        if point.type in (gdb.BP_WATCHPOINT, gdb.BP_HARDWARE_WATCHPOINT, gdb.BP_READ_WATCHPOINT,
                          gdb.BP_ACCESS_WATCHPOINT):
            gdb.write(NO_VALUES + "\n", gdb.STDERR)
            gdb.post_event(lambda: point.is_valid() and point.delete())
        self.tell_breakpoints()

    def catch_up(self, _event: Any = None) -> None:
        if not is_connected():
            return
        if len(gdb.selected_inferior().threads()) > 1:  # They move along, though gdb resumed only one.
            quietly("maintenance flush register-cache")
        if ask("libraries"):
            quietly("sharedlibrary")
        self.tell_breakpoints()


session = Session()


def define_commands() -> None:
    Finish("finish", gdb.COMMAND_RUNNING)
    for name in "watch", "rwatch", "awatch":
        Refusal(name, gdb.COMMAND_BREAKPOINTS)
    Prefix("tracefold", gdb.COMMAND_RUNNING, prefix=True)
    ShowId("tracefold id", gdb.COMMAND_RUNNING)
    GoTo("tracefold goto", gdb.COMMAND_RUNNING)
    for name, stride in {"stepi": "instruction", "step": "into", "nexti": "over", "next": "over"}.items():
        gdb.execute(f"define hook-{name}\npython _tracefold['session'].begin_step('{stride}')\nend")
    gdb.execute("define hook-quit\nset confirm off\nend")


def connect(from_stub: int, to_stub: int) -> None:
    if not hasattr(gdb, "BreakpointLocation"):
        return
    for setting in SETTINGS:
        quietly(f"set {setting}")
    register_unwinder(None, TraceUnwinder())
    gdb.pretty_printers.append(hide_placeholder)
    define_commands()

    # gdb can speak only to a command that it starts itself, so two copies of cat lead to the stub.
    # Its complaints as it connects are of the loader's variables, which it cannot read and does not need.
    # No child inherits the pipes, so the stub sees their end however gdb ends.
    os.set_inheritable(from_stub, False)
    os.set_inheritable(to_stub, False)
    pipes = f"/proc/{os.getpid()}/fd"
    quietly(f"target remote | exec /bin/sh -c 'cat {pipes}/{from_stub} & exec cat >{pipes}/{to_stub}'")
    quietly("set scheduler-locking step")  # Without it, a reverse step does not name its thread.
    gdb.events.new_objfile.connect(session.forget_breakpoints)
    gdb.events.stop.connect(session.catch_up)
    gdb.events.breakpoint_created.connect(session.take_breakpoint)
    gdb.events.breakpoint_modified.connect(lambda _: session.tell_breakpoints())
    gdb.events.breakpoint_deleted.connect(session.tell_breakpoints)
    session.catch_up()
    gdb.set_convenience_variable("_tracefold_connected", 1)
