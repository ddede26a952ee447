#include "view/values_text.h"

void trf_out_value(struct trf_out *out, uint64_t value)
{
	if (!trf_value_is_small(value)) {
		trf_out_string(out, "0x");
		trf_out_hex(out, value, 1);
	} else if ((int64_t)value < 0) {
		trf_out_char(out, '-');
		trf_out_number(out, -value);
	} else {
		trf_out_number(out, value);
	}
}

void trf_out_arguments(struct trf_out *out, const struct trf_values *values)
{
	if (!values->has_arguments)
		return;
	trf_out_char(out, '(');
	for (size_t i = 0; i < values->argument_count; i++) {
		trf_out_string(out, i ? ", " : "");
		trf_out_value(out, values->arguments[i]);
	}
	trf_out_char(out, ')');
}

void trf_out_result(struct trf_out *out, const struct trf_values *values)
{
	if (!values->has_result)
		return;
	trf_out_string(out, " = ");
	trf_out_value(out, values->result);
	if (values->error)
		trf_out_format(out, " %s", values->error);
}

void trf_out_whole_call(struct trf_out *out, const struct trf_values *values)
{
	if (values->name)
		trf_out_name(out, values->name, "");
	else if (values->is_system_call)
		trf_out_format(out, "syscall_%" PRIu64, values->number);
	else
		trf_out_string(out, "[unknown]");
	trf_out_arguments(out, values);
	trf_out_result(out, values);
	if (values->is_system_call && values->has_result)
		trf_out_format(out, ", %" PRIu64 " ns", values->duration_ns);
}

static void put_value(struct trf_json_out *json, const char *key, uint64_t value)
{
	trf_json_key(json, key);
	trf_out_char(json->out, '"');
	trf_out_value(json->out, value);
	trf_out_char(json->out, '"');
}

void trf_json_put_values(struct trf_json_out *json, const struct trf_values *values)
{
	if (values->has_arguments) {
		trf_json_begin(json, "arguments", '[');
		for (size_t i = 0; i < values->argument_count; i++)
			put_value(json, NULL, values->arguments[i]);
		trf_json_end(json, ']');
	}
	if (values->has_result)
		put_value(json, "result", values->result);
	if (values->error)
		trf_json_put_string(json, "errno", values->error);
}

void trf_json_put_whole_call(struct trf_json_out *json, const struct trf_values *values)
{
	trf_json_put_string(json, "name", values->name);
	if (values->is_system_call)
		trf_json_put_number(json, "number", values->number);
	trf_json_put_values(json, values);
	if (values->is_system_call && values->has_result)
		trf_json_put_number(json, "duration_ns", values->duration_ns);
}
