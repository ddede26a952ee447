"""The C structs, each named as in the headers less `trf_`. A test holds the layouts equal."""
from ctypes import (POINTER, Structure, c_bool, c_char, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint, c_uint32,
                    c_uint64, c_void_p, sizeof)
from typing import Any


class Sized(Structure):
    def __init__(self, **fields: Any) -> None:
        super().__init__(sizeof(self), **fields)


def each(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


SIZE = each(c_size_t, "size")


class error(Structure):
    _fields_ = [("status", c_int), ("message", c_char * 1024),
                ("reserved", c_uint64 * 4)]


class code(Structure):
    _fields_ = [("path", c_char_p), ("bytes", c_void_p), *SIZE, ("has_address", c_bool), ("address", c_uint64),
                ("spare", c_uint64 * 2)]


class progress(Structure):
    _fields_ = [*each(c_void_p, "report context"), ("spare", c_uint64 * 2)]


class open_options(Sized):
    _fields_ = [*SIZE, ("jobs", c_uint), ("code", POINTER(code)), ("code_count", c_size_t), ("sysroot", c_char_p),
                ("pt", c_void_p), *each(c_char_p, "kernel_dir event_names"), ("progress", progress),
                ("wording", c_void_p)]


class thread_stats(Sized):
    _fields_ = [*SIZE, *each(c_uint64, "items instructions samples raw_bytes index_bytes executions"),
                *each(c_uint64 * 32, "events gaps")]


class location(Structure):
    _fields_ = [*each(c_char_p, "module symbol inlined source"), *each(c_uint64, "symbol_offset inlined_offset"),
                *each(c_uint32, "line column"),
                ("reserved", c_uint64 * 4)]


class stack_frame(Structure):
    _fields_ = [*each(c_char_p, "function image"), ("address", c_uint64), ("source", c_char_p),
                *each(c_uint32, "line column"), *each(c_bool, "is_inlined is_handler"),
                ("reserved", c_uint64 * 4)]


class query(Sized):
    _fields_ = [*SIZE, ("kind", c_int), ("text", c_char_p), ("number", c_uint64)]


class calls_options(Sized):
    _fields_ = [*SIZE, *each(c_bool, "inlines sources untimed"), *each(c_uint64, "from_id to_id"),
                ("monitor", c_void_p)]


class calls_clock(Structure):
    _fields_ = [("is_time", c_bool), ("ns_per_tick", c_double), ("origin_ticks", c_uint64),
                ("reserved", c_uint64 * 2)]


class function_info(Structure):
    _fields_ = [*each(c_char_p, "name image source"), *each(c_uint32, "line column"), ("xray_id", c_int64),
                ("reserved", c_uint64 * 4)]


class point(Structure):
    _fields_ = [("kind", c_int), ("id", c_uint64), ("time_ns", c_double),
                ("spare", c_uint64 * 2)]


class filter(Structure):
    _fields_ = [*each(c_bool, "has_pid has_tid has_cpu"), *each(c_int64, "pid tid"), ("cpu", c_uint32),
                *each(point, "from to"),
                ("reserved", c_uint64 * 4)]


class profile_options(Sized):
    _fields_ = [*SIZE, *each(c_char_p, "metric event"), ("inlines", c_bool), ("filter", filter),
                ("counters_apart", c_bool),
                ("monitor", c_void_p)]


class frame_name(Structure):
    _fields_ = each(c_char_p, "function image")


class metric_name(Structure):
    _fields_ = each(c_char_p, "name unit")


class thread_id(Structure):
    _fields_ = each(c_int64, "pid tid")


class merge_options(Sized):
    _fields_ = [*SIZE, *each(c_bool, "by_stack ignore_images")]


class export_options(Sized):
    _fields_ = [*SIZE, *each(c_char_p, "format metric image"), ("max_bytes", c_uint64), ("lines", c_bool),
                *each(c_char_p, "vertex_label edge_label vertex_colour edge_colour"), ("max_nodes", c_uint32)]


class account_options(Sized):
    _fields_ = [*SIZE, *each(c_bool, "inlines untimed recursive_only"), ("function", c_char_p), ("slowest", c_uint32),
                ("filter", filter),
                ("monitor", c_void_p)]


class account_row(Structure):
    _fields_ = [("function", function_info), *each(c_uint64, "count min median p90 p99 max sum self"),
                ("reserved", c_uint64 * 4)]


class account_result(Structure):
    _fields_ = [("clock", calls_clock), ("rows", POINTER(account_row)), ("slowest", c_void_p),
                *each(c_size_t, "row_count slowest_count"),
                *each(c_uint64, "incomplete_calls calls_over_gaps suspensions"),
                ("reserved", c_uint64 * 8)]
