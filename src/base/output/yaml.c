#include "base/output/yaml.h"

void trf_out_yaml_bytes(struct trf_out *out, const void *bytes, size_t size)
{
	const unsigned char *text = bytes;
	bool is_plain = true, is_ascii = true;

	for (size_t i = 0; i < size; i++) {
		is_plain &= text[i] >= ' ' && text[i] < 0x7f && text[i] != '\'';
		is_ascii &= text[i] < 0x80;
	}
	trf_out_string(out, is_plain ? "'" : is_ascii ? "\"" : "!bytes \"");
	for (size_t i = 0; i < size; i++) {
		if (is_plain || (text[i] >= ' ' && text[i] < 0x7f && !strchr("\"\\", text[i])))
			trf_out_char(out, (char)text[i]);
		else
			trf_out_format(out, "\\x%02x", text[i]);
	}
	trf_out_char(out, is_plain ? '\'' : '"');
}
