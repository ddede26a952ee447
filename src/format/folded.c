/* Folded stacks: lines of "outer;inner COUNT". They name no thread, binary or metric. */
#include "format/foreign.h"
#include "format/reading/format.h"
#include "source/stored/stored.h"
#include "source/text.h"

#include <ctype.h>

enum { DECIMALS = 6, LINES_TO_RECOGNISE = 64, MOST_TITLE_LINES = 8, LARGEST_EXPONENT = 999 };

struct folded {
	struct trf_profile *profile;
	TRF_VECTOR(char) name;
	unsigned columns; /* 2 in what difffolded.pl writes: the counts before and after. */
};

/* A whole part that is too large reads as UINT64_MAX. */
struct count {
	uint64_t whole;
	uint32_t millionths;
};

/* A frame may start with #, as XRay's do, but then no space follows. */
static bool is_ignored(struct trf_line line)
{
	return !line.size || (*line.text == '#' && (line.size == 1 || trf_is_blank(line.text[1])));
}

static const char *past_digits(const char *at, const char *end)
{
	while (at < end && isdigit((unsigned char)*at))
		at++;
	return at;
}

static bool read_exponent(const char *at, const char *end, long *exponent)
{
	*exponent = 0;
	if (at == end)
		return true;
	if (end - at < 2 || (*at++ | ' ') != 'e')
		return false;

	bool is_negative = *at == '-';
	at += is_negative || *at == '+';
	if (at == end || past_digits(at, end) != end)
		return false;
	for (; at < end; at++)
		*exponent = TRF_MIN(*exponent * 10 + (*at - '0'), LARGEST_EXPONENT);
	*exponent *= is_negative ? -1 : 1;
	return true;
}

/* 12, 1.5, 6. or 1e-05, rounded to millionths. */
static bool read_count(const char *at, const char *end, struct count *count)
{
	const char *point = past_digits(at, end), *last = point;
	long exponent;

	if (point < end && *point == '.')
		last = past_digits(point + 1, end);
	if (point == at || !read_exponent(last, end, &exponent))
		return false;
	*count = (struct count){0};
	for (long place = point - at + exponent; place > 0 || (at < last && place >= -DECIMALS);
	     place--) {
		static const uint32_t worth[DECIMALS] = {100000, 10000, 1000, 100, 10, 1};

		at += at == point;
		unsigned digit = at < last ? *at++ - '0' : 0;
		if (place <= 0)
			count->millionths += place > -DECIMALS ? digit * worth[-place] : digit >= 5;
		else if (__builtin_mul_overflow(count->whole, 10, &count->whole) ||
			 __builtin_add_overflow(count->whole, digit, &count->whole))
			count->whole = UINT64_MAX;
	}
	return true;
}

/* Takes a count off the end of @p line. An empty stack is a blank before it, which was trimmed. */
static bool split(const struct trf_reader *file, struct trf_line *line, struct count *count)
{
	const char *end = line->text + line->size, *start = end;

	while (start > line->text && !trf_is_blank(start[-1]))
		start--;
	if (start == (const char *)file->data || !trf_is_blank(start[-1]) ||
	    !read_count(start, end, count) || memchr(line->text, 0, line->size))
		return false;
	*line = trf_line_trim((struct trf_line){line->text, start - line->text});
	return true;
}

static bool is_table_row(struct trf_line frames)
{
	return memmem(frames.text, frames.size, "  ", 2) && !memchr(frames.text, ';', frames.size);
}

/* Any text may have lines that end in a number. So where many lines do not, one must hold a ";". */
static bool recognises(const struct trf_file *file)
{
	struct trf_reader reader = trf_text_reader(file);
	size_t titles = 0, good = 0, bad = 0;
	bool has_path = false;
	struct count count;

	for (struct trf_line line; good + bad < LINES_TO_RECOGNISE && titles <= MOST_TITLE_LINES &&
				   trf_text_line(&reader, &line);) {
		if (is_ignored(line))
			continue;
		if ((unsigned char)*line.text < ' ' && !good)
			return false;
		if (!split(&reader, &line, &count) || is_table_row(line)) {
			++*(good ? &bad : &titles);
			continue;
		}
		has_path |= memchr(line.text, ';', line.size) != NULL;
		if (++good == 1 && has_path && !titles)
			break;
	}
	return good && bad <= good && (has_path || titles + bad < good) &&
	       !trf_is_legacy_pprof(file);
}

/* There are two counts if all lines end in two numbers, since not all names would end in one. */
static unsigned count_columns(struct trf_reader reader)
{
	struct count count;

	for (struct trf_line line; trf_text_line(&reader, &line);)
		if (!is_ignored(line) && split(&reader, &line, &count) &&
		    !(split(&reader, &line, &count) && line.size))
			return 1;
	return 2;
}

/* The writer spells as \xNN what would break a line, and nothing else. */
static char unescape(const char **at, const char *end)
{
	const char *text = (*at)++;

	if (*text != '\\' || end - text < 4 || text[1] != 'x' ||
	    !isxdigit((unsigned char)text[2]) || !isxdigit((unsigned char)text[3]))
		return *text;

	unsigned long byte = strtoul((char[]){text[2], text[3], 0}, NULL, 16);
	if (!byte || (byte >= ' ' && byte < 0x7f && byte != ';'))
		return *text;
	*at += 3;
	return (char)byte;
}

/* Returns 0 if memory ran out. */
static uint32_t add_path(struct folded *folded, struct trf_line line)
{
	const char *at = line.text, *end = at + line.size;
	uint32_t path = TRF_ROOT_PATH, function;

	if (!TRF_RESERVE(&folded->name, line.size + 1) || !folded->name.items)
		return 0;
	do {
		char *name = folded->name.items;

		while (at < end && *at != ';')
			*name++ = unescape(&at, end);
		*name = 0;
		name = folded->name.items;
		if (!trf_profile_function(folded->profile, *name ? name : "[unknown]", "",
					  &function))
			return 0;
		path = trf_tree_child(&folded->profile->paths, path, function);
	} while (path && end - at++ > 1);
	return path;
}

static enum trf_status add_count(struct trf_profile *profile, uint32_t metric, uint32_t path,
				 struct count count, struct trf_error *error)
{
	uint64_t value = count.whole;

	if (count.millionths)
		TRF_TRY(trf_profile_allow_decimals(profile, metric, error));
	if (trf_has_decimals(profile->metrics.items[metric].unit) &&
	    (__builtin_mul_overflow(value, TRF_MILLION, &value) ||
	     __builtin_add_overflow(value, count.millionths, &value)))
		value = UINT64_MAX;
	return trf_profile_append(profile, -1, -1, metric, path, value, error);
}

/* Lines that have no count. */
struct skipped {
	size_t first, count;
};

static bool warn_of_form(const struct folded *folded, struct trf_trace *trace,
			 struct skipped titles, struct skipped bad)
{
	return (!titles.count ||
		trf_trace_warn(trace, "%s: line %zu has no count, and is taken for a title",
			       trace->path, titles.first)) &&
	       (!bad.count ||
		trf_trace_warn_of_loss(
			trace, "%s: line %zu does not end in a count; such lines are left out: %zu",
			trace->path, bad.first, bad.count)) &&
	       (folded->columns == 1 ||
		trf_trace_warn(
			trace,
			"%s: each line ends in two numbers, so it is read as a two-column diff: the first is the metric `before`, and the second `samples`",
			trace->path)) &&
	       trf_text_warn_if_cut(trace, trace->files.items);
}

static enum trf_status read_lines(struct folded *folded, struct trf_trace *trace,
				  struct trf_reader reader, struct trf_error *error)
{
	struct skipped titles = {0}, bad = {0}, *skipped = &titles;
	struct count counts[2];
	size_t number = 0;

	for (struct trf_line line; trf_text_line(&reader, &line);) {
		number++;
		if (is_ignored(line))
			continue;
		if (!split(&reader, &line, counts) ||
		    (folded->columns == 2 && !split(&reader, &line, counts + 1))) {
			skipped->first = skipped->count++ ? skipped->first : number;
			continue;
		}
		skipped = &bad;

		uint32_t path = add_path(folded, line);
		if (!path)
			return trf_no_memory(error);
		for (uint32_t metric = 0; metric < folded->columns; metric++)
			TRF_TRY(add_count(folded->profile, metric, path, counts[metric], error));
	}
	return warn_of_form(folded, trace, titles, bad) && trf_stored_end(trace)
		       ? TRF_OK
		       : trf_no_memory(error);
}

static enum trf_status read_folded(struct trf_trace *trace, const struct trf_file *file,
				   const struct trf_open_options *options, struct trf_error *error)
{
	struct folded folded = {.profile = trf_stored_begin(trace),
				.columns = count_columns(trf_text_reader(file))};

	(void)options;
	if (!folded.profile || !trf_profile_add_metric(folded.profile, "samples", "count") ||
	    (folded.columns == 2 && !trf_profile_add_metric(folded.profile, "before", "count")))
		return trf_no_memory(error);

	enum trf_status status = read_lines(&folded, trace, trf_text_reader(file), error);
	free(folded.name.items);
	return trf_stored_blame(trace, status, error);
}

static enum trf_status list(struct trf_trace *trace, const struct trf_file *file,
			    struct trf_lister *lister, struct trf_error *error)
{
	struct trf_reader reader = trf_text_reader(file);
	struct count count;

	(void)trace;
	for (struct trf_line line;
	     trf_lister_wants(lister, -1, -1, -1) && trf_text_line(&reader, &line);) {
		if (is_ignored(line))
			continue;
		trf_lister_begin(lister, "STACK", file->path,
				 (const uint8_t *)line.text - file->data, line.size);

		bool has_count = split(&reader, &line, &count);
		char *frames = strndup(line.text, line.size);
		if (!frames)
			return trf_no_memory(error);
		trf_lister_number(lister, has_count ? "count" : "damaged",
				  has_count ? count.whole : 1);
		if (has_count && count.millionths)
			trf_lister_number(lister, TRF_UNIT_MILLIONTHS, count.millionths);
		trf_lister_text(lister, "frames", frames);
		trf_lister_end(lister);
		free(frames);
	}
	return TRF_OK;
}

const struct trf_format trf_folded_format = {
	.name = "folded", .recognises = recognises, .read = list, .read_alone = read_folded};
