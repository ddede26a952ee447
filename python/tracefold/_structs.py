"""The C structs, each named as in the headers less `trf_`. A test holds the layouts equal."""
from ctypes import (CFUNCTYPE, POINTER, Structure, c_bool, c_char, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint,
                    c_uint32, c_uint64, c_void_p, sizeof)
from typing import Any


class Sized(Structure):
    def __init__(self, **fields: Any) -> None:
        super().__init__(sizeof(self), **fields)


def each(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


def reserved(words: int) -> tuple[str, Any]:
    return "reserved", c_uint64 * words


SIZE = each(c_size_t, "size")
MONITOR = ("monitor", c_void_p)
SPARE = ("spare", c_uint64 * 2)
REPORT = CFUNCTYPE(c_bool, c_void_p, c_char_p, c_uint64, c_uint64)
LOAD = CFUNCTYPE(c_int, c_void_p, c_size_t, c_void_p, c_void_p)


class error(Structure):
    _fields_ = [("status", c_int), ("message", c_char * 1024), reserved(4)]


class point(Structure):
    _fields_ = [("kind", c_int), ("id", c_uint64), ("time_ns", c_double), SPARE]


class filter(Structure):
    _fields_ = [*each(c_bool, "has_pid has_tid has_cpu"), *each(c_int64, "pid tid"), ("cpu", c_uint32),
                *each(point, "from to"), reserved(4)]


FILTER = ("filter", filter)


class code(Structure):
    _fields_ = [*each(c_char_p, "path bytes"), *SIZE, ("has_address", c_bool), ("address", c_uint64), SPARE]


class progress(Structure):
    _fields_ = [("report", REPORT), ("context", c_void_p), SPARE]


class pt_settings(Structure):
    _fields_ = [*each(c_uint, "cpu_family cpu_model"), *each(c_uint32, "tsc_ticks ctc_ticks"),
                *each(c_uint, "mtc_period nominal_ratio"), ("tsc_hz", c_uint64), ("no_branches", c_bool),
                ("ranges", POINTER(c_uint64)), ("range_count", c_size_t), reserved(8)]


class remedy(Structure):
    _fields_ = [("kind", c_int), ("object", c_uint32), *each(c_char_p, "path format ending"), ("part", c_void_p),
                reserved(4)]


WORDING = CFUNCTYPE(c_bool, POINTER(remedy), c_void_p, c_size_t)


class open_options(Sized):
    _fields_ = [*SIZE, ("jobs", c_uint), ("code", POINTER(code)), ("code_count", c_size_t), ("sysroot", c_char_p),
                ("pt", POINTER(pt_settings)), *each(c_char_p, "kernel_dir event_names"), ("progress", progress),
                ("wording", WORDING)]


class prepare_options(Sized):
    _fields_ = [*SIZE, *each(c_bool, "stacks inlines"), MONITOR]


class thread_stats(Sized):
    _fields_ = [*SIZE, *each(c_uint64, "items instructions samples raw_bytes index_bytes executions"),
                *each(c_uint64 * 32, "events gaps")]


class location(Structure):
    _fields_ = [*each(c_char_p, "module symbol inlined source"), *each(c_uint64, "symbol_offset inlined_offset"),
                *each(c_uint32, "line column"), reserved(4)]


class stack_frame(Structure):
    _fields_ = [*each(c_char_p, "function image"), ("address", c_uint64), ("source", c_char_p),
                *each(c_uint32, "line column"), *each(c_bool, "is_inlined is_handler"), reserved(4)]


class mapping_info(Structure):
    _fields_ = [*each(c_uint64, "start end file_offset"), *each(c_char_p, "path local_path"), ("build_id", c_void_p),
                ("build_id_size", c_size_t), ("load_bias", c_uint64), ("has_bytes", c_bool), reserved(4)]


class symbol_info(Structure):
    _fields_ = [*each(c_char_p, "name module"), *each(c_uint64, "address size"), ("is_function", c_bool), reserved(4)]


class query(Sized):
    _fields_ = [*SIZE, ("kind", c_int), ("text", c_char_p), *each(c_uint64, "number value"), ("has_value", c_bool)]


class search_options(Sized):
    _fields_ = [*SIZE, FILTER, MONITOR]


class navigator_options(Sized):
    _fields_ = [*SIZE, ("inlines", c_bool), MONITOR]


class call(Structure):
    _fields_ = [*each(c_uint64, "start_id end_id"), *each(c_char_p, "function image"), ("depth", c_uint32),
                *each(c_int, "start end"), ("is_inlined", c_bool), reserved(4)]


class calls_options(Sized):
    _fields_ = [*SIZE, *each(c_bool, "inlines sources untimed"), *each(c_uint64, "from_id to_id"), MONITOR, FILTER,
                ("system_calls", c_bool)]


class calls_clock(Structure):
    _fields_ = [("is_time", c_bool), ("ns_per_tick", c_double), ("origin_ticks", c_uint64), reserved(2)]


class function_info(Structure):
    _fields_ = [*each(c_char_p, "name image source"), *each(c_uint32, "line column"), ("xray_id", c_int64), reserved(4)]


class account_options(Sized):
    _fields_ = [*SIZE, *each(c_bool, "inlines untimed recursive_only"), ("function", c_char_p), ("slowest", c_uint32),
                FILTER, MONITOR]


class values(Structure):
    _fields_ = [*each(c_char_p, "name error"), *each(c_uint64, "number duration_ns"), ("arguments", c_int64 * 9),
                ("result", c_int64), ("argument_count", c_uint32),
                *each(c_bool, "is_system_call has_arguments has_result"), reserved(4)]


class timed_call(Structure):
    _fields_ = [*each(c_int64, "pid tid"), *each(c_uint64, "id start_ticks ticks"), ("row", c_size_t),
                ("values", POINTER(values)), reserved(1)]


class account_row(Structure):
    _fields_ = [("function", function_info), *each(c_uint64, "count min median p90 p99 max sum self"), reserved(4)]


class account_result(Structure):
    _fields_ = [("clock", calls_clock), ("rows", POINTER(account_row)), ("slowest", POINTER(timed_call)),
                *each(c_size_t, "row_count slowest_count"),
                *each(c_uint64, "incomplete_calls calls_over_gaps suspensions"), reserved(8)]


class explain_options(Sized):
    _fields_ = [*SIZE, ("function", c_char_p), *each(c_bool, "untimed has_id"), ("id", c_uint64), FILTER, MONITOR]


class explained_call(Structure):
    _fields_ = [*each(c_int64, "pid tid"), *each(c_uint64, "id end_id start_ticks ticks"), ("values", POINTER(values)),
                reserved(4)]


class explained_part(Structure):
    _fields_ = [("frames", POINTER(c_char_p)), ("frame_count", c_size_t), *each(c_uint64 * 2, "ticks calls"),
                reserved(4)]


class parting(Structure):
    _fields_ = [("kind", c_int), ("tid", c_int64), *each(c_uint64, "id address"), ("counts", c_uint64 * 2),
                ("ticks", c_uint64), *each(location, "from to"), ("is_cut", c_bool), reserved(4)]


class explanation_result(Structure):
    _fields_ = [("clock", calls_clock), ("function", c_char_p), ("call_count", c_uint64), ("calls", explained_call * 2),
                *each(POINTER(explained_part), "paths waits"), *each(c_size_t, "path_count wait_count"),
                ("parting", parting), ("has_gap", c_bool), reserved(8)]


class explanation_view(Sized):
    _fields_ = [*SIZE, *each(c_bool, "json full_names")]


class account_view(Sized):
    _fields_ = [*SIZE, *each(c_int, "style key"), ("descending", c_bool), ("top", c_uint32), ("unit", c_int),
                *each(c_bool, "csv_self histograms")]


class profile_options(Sized):
    _fields_ = [*SIZE, *each(c_char_p, "metric event"), ("inlines", c_bool), FILTER, ("counters_apart", c_bool),
                MONITOR]


class path_end(Structure):
    _fields_ = [("parent", c_uint32), *each(c_char_p, "function image"), reserved(2)]


class frame_name(Structure):
    _fields_ = each(c_char_p, "function image")


class metric_name(Structure):
    _fields_ = each(c_char_p, "name unit")


class thread_id(Structure):
    _fields_ = each(c_int64, "pid tid")


class block_entry(Structure):
    _fields_ = [("path", c_uint32), *each(c_uint64, "count self_time inclusive_time"), SPARE]


class merge_options(Sized):
    _fields_ = [*SIZE, *each(c_bool, "by_stack ignore_images")]


class merge_source(Sized):
    _fields_ = [*SIZE, ("count", c_size_t), ("jobs", c_uint), ("context", c_void_p), ("load", LOAD)]


class change(Structure):
    _fields_ = [*each(c_uint64 * 2, "self inclusive"), reserved(2)]


class function_change(Structure):
    _fields_ = [("name", frame_name), ("costs", change), ("name_before", c_char_p), reserved(1)]


class diff(Structure):
    _fields_ = [("metric", metric_name), ("scale", c_double), ("profile", c_void_p), ("paths", POINTER(change)),
                ("functions", POINTER(function_change)), ("function_count", c_size_t), ("names", c_char_p * 2),
                reserved(6)]


class diff_options(Sized):
    _fields_ = [*SIZE, ("metric", c_char_p), *each(c_bool, "normalise ignore_images"), ("paired_like", c_void_p),
                ("exact_names", c_bool), ("names", c_char_p * 2)]


class verdict(Structure):
    _fields_ = [("outcome", c_int), ("function", c_char_p), ("limit_percent", c_double), ("costs", c_uint64 * 2),
                ("percent", c_double), ("cause", error), reserved(4)]


class diff_view(Sized):
    _fields_ = [*SIZE, *each(c_bool, "json no_functions no_paths inclusive relative"), *each(c_uint32, "top padding"),
                ("full_names", c_bool)]


class field(Structure):
    _fields_ = [("name", c_char_p), ("kind", c_int), ("number", c_uint64), ("text", c_char_p),
                ("addresses", POINTER(c_uint64)), reserved(1)]


class record(Structure):
    _fields_ = [*each(c_char_p, "file buffer"), *each(c_uint64, "offset size"), ("type", c_char_p),
                ("fields", POINTER(field)), ("field_count", c_size_t), reserved(4)]


VISIT = CFUNCTYPE(c_bool, c_void_p, POINTER(record))


class records_options(Sized):
    _fields_ = [*SIZE, ("json", c_bool), FILTER, MONITOR]


class info_options(Sized):
    _fields_ = [*SIZE, ("json", c_bool), FILTER, MONITOR]


class dump_options(Sized):
    _fields_ = [*SIZE, ("style", c_int), ("count", c_uint64),
                *each(c_bool, "events only_events raw time kind intel_syntax"), ("function", c_char_p), FILTER,
                ("search", c_void_p), MONITOR]


class call_tree_options(Sized):
    _fields_ = [*SIZE, ("style", c_int), *each(c_bool, "inlines events"), ("depth", c_uint32), ("function", c_char_p),
                ("min_duration", point), FILTER, MONITOR]


class stack_options(Sized):
    _fields_ = [*SIZE, *each(c_bool, "json inlines")]


class top_function(Structure):
    _fields_ = each(c_char_p, "name image")


class top_options(Sized):
    _fields_ = [*SIZE, ("metric", c_char_p), ("has_threshold", c_bool), ("threshold_percent", c_double),
                ("skiplink", c_bool), ("width", c_uint), ("view", c_int), ("folds_recursion", c_bool), FILTER,
                *each(top_function, "zoom subject"), ("trace", c_void_p), ("made_with", POINTER(profile_options)),
                ("hidden", POINTER(c_char_p)),
                *each(c_bool, "full_names folds_start_up inverts opens_all sorts_by_inclusive")]


class top_word(Structure):
    _fields_ = [("text", c_char_p), ("percent", c_double), ("function", top_function), reserved(2)]


class top_row(Structure):
    _fields_ = [("words", POINTER(top_word)), *each(c_size_t, "count columns"), ("thread", filter),
                ("depth", c_uint32), *each(c_bool, "is_open is_closed"), reserved(3)]


class export_format(Structure):
    _fields_ = [*each(c_char_p, "name summary endings"), *each(c_bool, "is_binary shows_time needs_trace"), reserved(2)]


class export_options(Sized):
    _fields_ = [*SIZE, *each(c_char_p, "format metric image"), ("max_bytes", c_uint64), ("lines", c_bool),
                *each(c_char_p, "vertex_label edge_label vertex_colour edge_colour"), ("max_nodes", c_uint32),
                ("input_words", c_void_p)]


class viewer_options(Sized):
    _fields_ = [*SIZE, *each(c_void_p, "part input_words")]


class parameter(Structure):
    _fields_ = [*each(c_char_p, "name value")]
