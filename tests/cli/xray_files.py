"""XRay files from descriptions. A record is (kind, function id, ticks); padding is junk, as the runtime's is."""
import struct

ENTER, EXIT, TAIL, ENTER_ARGS, ARGUMENT, CUSTOM, TYPED = range(7)
YAML_KINDS = ["function-enter", "function-exit", "function-tail-exit"]


def pad(data, size):
    return data.ljust(size, b"\xaa")


def header(version, kind, order, frequency=10**9, buffer_size=0):
    return pad(struct.pack(order + "HHIQQ", version, kind, 3, frequency, buffer_size), 32)


def basic_records(records, tid, pid=1, order="<"):
    """An argument is (ARGUMENT, function id, value)."""
    return b"".join(pad(struct.pack(order + "HHIIIQ", 1, 0xaaaa, function, tid, pid, value) if kind == ARGUMENT else
                        struct.pack(order + "HBBIQII", 0, 0, kind, function, value, tid, pid), 32)
                    for kind, function, value in records)


def basic(runs, version=3, order="<", frequency=10**9):
    """`runs` are (tid, records)."""
    return header(version, 0, order, frequency) + b"".join(basic_records(records, tid, 1, order)
                                                           for tid, records in runs)


def fdr_buffer(tid, records, version=5, order="<", buffer_size=4096):
    """An event is (CUSTOM or TYPED, payload, ticks). As in the runtime, each typed one cuts 16 bytes off the end."""
    def metadata(kind, layout="", *fields):
        return pad(bytes([kind << 1 | 1 if order == "<" else 0x80 | kind]) + struct.pack(order + layout, *fields), 16)

    clock = records[0][2]
    data = metadata(0, "I", tid) + metadata(4, "QI", clock // 10**9, clock % 10**9 // 1000)
    data += (metadata(9, "I", 1) if version >= 3 else b"") + metadata(2, "HQ", 0, clock)
    for kind, what, ticks in records:
        if kind == ARGUMENT:
            data += metadata(6, "Q", ticks)
        elif kind == CUSTOM and version < 5:
            data += metadata(5, "IQH", len(what), ticks, 0) + what
        else:
            if ticks - clock >= 2**31:
                data, clock = data + metadata(3, "Q", ticks), ticks
            if kind >= CUSTOM:
                data += metadata(5 if kind == CUSTOM else 8, "IiH", len(what), ticks - clock, 7) + what
            else:
                data += struct.pack(order + "II", what << 4 | kind << 1 if order == "<" else kind << 28 | what,
                                    ticks - clock)
            clock = ticks
    if version == 1:
        return pad(data + metadata(1), buffer_size)
    data = data[:len(data) - 16 * sum(record[0] == TYPED for record in records)]
    return metadata(7, "Q", len(data)) + data


def fdr(buffers, version=5, order="<"):
    """`buffers` are (tid, records)."""
    return header(version, 1, order, buffer_size=4096) + b"".join(fdr_buffer(tid, records, version, order)
                                                                  for tid, records in buffers)


def yaml(runs):
    lines = ["---", "header:", "  version: 1", "  type: 0", "  constant-tsc: true", "  nonstop-tsc: true",
             "  cycle-frequency: 1000000000", "records:"]
    lines += [f"  - {{ type: 0, func-id: {function}, cpu: 0, thread: {tid}, kind: {YAML_KINDS[kind]}, tsc: {ticks} }}"
              for tid, records in runs for kind, function, ticks in records]
    return "\n".join([*lines, "...", ""]).encode()


def profile_block(tid, paths, order="<"):
    """`paths` are (ids from the root down, calls, inclusive ticks)."""
    data = b"".join(struct.pack(f"{order}{len(ids) + 1}IQQ", *reversed(ids), 0, calls, ticks)
                    for ids, calls, ticks in paths)
    return struct.pack(order + "IIQ", 16 + len(data), 0, tid) + data


def profile(blocks, order="<"):
    return struct.pack(order + "4Q", 0x7872617970726f66, 0x20180424, 0, 1) + b"".join(
        profile_block(tid, paths, order) for tid, paths in blocks)
