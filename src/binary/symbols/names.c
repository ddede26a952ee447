#include "binary/symbols/names.h"

#include "base/lines.h"
#include "base/sort.h"
#include "binary/symbols/running_kernel.h"

#include <ctype.h>

struct line {
	uint64_t address, size;
	const char *name;
	size_t length;
};

bool trf_names_add(struct trf_names *names, uint64_t vaddr, uint64_t size, const char *text,
		   size_t length)
{
	struct trf_name name = {vaddr, TRF_MIN(size, UINT64_MAX - vaddr), names->text.count, false};

	if (!TRF_RESERVE(&names->text, names->text.count + length + 1))
		return false;
	*(char *)mempcpy(names->text.items + names->text.count, text, length) = '\0';
	names->text.count += length + 1;
	return TRF_PUSH(&names->all, name);
}

bool trf_names_set_list(struct trf_names *names, const char *path, enum trf_list_kind kind,
			uint64_t bias)
{
	free(names->list_path);
	names->list_kind = kind;
	names->list_bias = bias;
	return (names->list_path = strdup(path));
}

static int peek(const struct trf_reader *text)
{
	return trf_reader_left(text) ? text->data[text->offset] : 0;
}

static bool skip_blanks(struct trf_reader *text)
{
	size_t start = text->offset;

	while (trf_is_blank((char)peek(text)))
		text->offset++;
	return text->offset > start;
}

/* With the blanks after it, which must be there. */
static bool read_hex(struct trf_reader *text, uint64_t *number)
{
	size_t digits = 0;

	if (!trf_read_if(text, "0x"))
		trf_read_if(text, "0X");
	for (*number = 0; isxdigit(peek(text)) && *number >> 60 == 0; text->offset++, digits++)
		*number = *number << 4 |
			  (peek(text) <= '9' ? peek(text) - '0' : (peek(text) | ' ') - 'a' + 10);
	return digits && skip_blanks(text);
}

/* "START SIZE NAME" in a map file; "ADDRESS TYPE NAME<tab>[MODULE]" in kallsyms. */
static bool parse_line(struct trf_reader text, enum trf_list_kind kind, struct line *line)
{
	*line = (struct line){0};
	if (!read_hex(&text, &line->address))
		return false;
	if (kind == TRF_LIST_PERF_MAP) {
		if (!read_hex(&text, &line->size) || !line->size)
			return false;
	} else {
		int type = (int)trf_read_le(&text, 1) | ' ';

		/* Without the right to see addresses, they are all 0. */
		if ((type != 't' && type != 'w') || !skip_blanks(&text) || !line->address)
			return false;
	}
	line->name = (const char *)text.data + text.offset;
	while (peek(&text) && (kind == TRF_LIST_PERF_MAP || !isspace(peek(&text))))
		text.offset++, line->length++;
	return line->length;
}

static bool next_line(struct trf_reader *file, enum trf_list_kind kind, struct line *line)
{
	for (struct trf_line text; trf_text_line(file, &text);)
		if (parse_line((struct trf_reader){.data = (const uint8_t *)text.text,
						   .size = text.size},
			       kind, line))
			return true;
	return false;
}

bool trf_is_perf_map(const struct trf_file *file)
{
	struct trf_reader text = trf_text_reader(file);

	return next_line(&text, TRF_LIST_PERF_MAP, &(struct line){0});
}

bool trf_names_read_list(struct trf_names *names)
{
	struct trf_file file;
	struct line line;

	if (!names->list_path)
		return true;

	bool is_running = !strcmp(names->list_path, TRF_RUNNING_KALLSYMS);
	bool ok = (is_running ? trf_file_read : trf_file_open)(names->list_path, &file, NULL) !=
		  TRF_ERROR_MEMORY;
	struct trf_reader text = trf_text_reader(&file);
	while (ok && next_line(&text, names->list_kind, &line))
		ok = line.address < names->list_bias ||
		     trf_names_add(names, line.address - names->list_bias, line.size, line.name,
				   line.length);
	trf_file_close(&file);
	if (ok) {
		free(names->list_path);
		names->list_path = NULL;
	}
	return ok;
}

uint64_t trf_kallsyms_address(const char *path, const char *symbol)
{
	struct trf_file file;
	struct line line;
	uint64_t address = 0;

	trf_file_open(path, &file, NULL);

	struct trf_reader text = trf_text_reader(&file);
	while (!address && next_line(&text, TRF_LIST_KALLSYMS, &line))
		if (line.length == strlen(symbol) && !memcmp(line.name, symbol, line.length))
			address = line.address;
	trf_file_close(&file);
	return address;
}

bool trf_candidates_add_names(struct trf_candidates *candidates, struct trf_names *names)
{
	if (!TRF_SORT_BY_KEY(&names->all))
		return false;
	TRF_EACH(name, &names->all) {
		struct trf_candidate candidate = {
			.vaddr = name->vaddr,
			.end = name->size ? name->vaddr + name->size : UINT64_MAX,
			.name = names->text.items + name->text_offset,
			.kind = TRF_SYMBOL_FUNCTION,
			.binding = STB_GLOBAL,
			.is_sized = name->size > 0,
			.is_fragment = name->is_fragment,
		};
		/* Generated code is named again when its address is reused. */
		bool is_replaced =
			name->size && name != TRF_LAST(&names->all) && name[1].vaddr == name->vaddr;

		if (!is_replaced && !TRF_PUSH(&candidates->symbols, candidate))
			return false;
	}
	return true;
}

void trf_names_free(struct trf_names *names)
{
	free(names->all.items);
	free(names->text.items);
	free(names->list_path);
}
