"""The remedies in the library's messages, in the words of this package."""
from ctypes import memmove
from typing import Any

from . import _structs as structs

# By the names of enum trf_remedy_kind, with their values. The others keep the library's words.
WORDS = {
    "BINARY_OR_ROOT": (0, b"binaries=[FILE] or sysroot=FOLDER"),
    "BINARY_OPTION": (1, b"binaries=[FILE]"),
    "BINARY": (2, b"binaries=[FILE]"),
    "BINARY_OR_ADDRESS": (3, b"binaries=[FILE] or binaries=[(FILE, ADDRESS)]"),
    "SYSROOT": (6, b"sysroot=FOLDER"),
    "OWN_ROOT": (7, b'sysroot="/"'),
    "KERNEL_FOLDER": (8, b"kernel_dir=FOLDER"),
    "COUNT_INSTRUCTIONS": (13, b'metric="instructions"'),
    "CHOOSE_EVENT": (14, b"event=NAME"),
    "CHOOSE_THREAD": (15, b"tid=NUMBER"),
    "CHOOSE_IMAGE": (16, b"image=NAME"),
    "SEE_SUMMARY": (18, b"Trace.info()"),
    "SEE_BINARIES": (19, b"Trace.info()"),
    "SEE_CALLS": (22, b"Trace.call_tree()"),
    "SEE_RECORDS": (23, b"tracefold.Records"),
}
BY_VALUE = dict(WORDS.values())


def put_words(remedy: Any, text: int, room: int) -> bool:
    words = BY_VALUE.get(remedy.contents.kind)
    if words is None or len(words) >= room:
        return False
    memmove(text, words + b"\0", len(words) + 1)
    return True


wording = structs.WORDING(put_words)
