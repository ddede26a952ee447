/* lcov's tracefile: the exact coverage of the binaries that ran in a PT trace. */
#include "binary/space/describe.h"
#include "binary/space/image_names.h"
#include "query/profile/addresses.h"
#include "query/profile/coverage.h"
#include "view/export/export.h"

#include <unistd.h>

/* The counts of one binary. */
struct binary {
	const struct trf_address_count *counts;
	size_t count;
	bool has_lines, has_sources;
};

struct lcov {
	struct trf_export *export;
	trf_address_counts counts;
	TRF_VECTOR(struct binary) binaries;
	trf_coverage coverage;
	bool has_sources;
};

static const char *name_of(const struct binary *binary)
{
	return binary->counts->module->name;
}

/* Headers do not count, as those of the system are here even if nothing else is. */
static bool look_for_sources(struct binary *binary)
{
	const char *last = NULL;
	struct trf_description place;

	for (size_t i = 0; i < binary->count && !binary->has_sources; i++) {
		if (!trf_describe_vaddr(binary->counts->module, binary->counts[i].vaddr, &place) ||
		    !trf_describe_outermost(&place))
			return false;

		const char *path = place.source.path;
		if (!path || path == last)
			continue;
		binary->has_lines = true;
		binary->has_sources =
			strncmp(path, "/usr/include/", strlen("/usr/include/")) != 0 &&
			access(path, R_OK) == 0;
		last = path;
	}
	return true;
}

static bool list_binaries(struct lcov *lcov)
{
	const char *wanted = lcov->export->options.image;

	for (size_t first = 0, end = 0; first < lcov->counts.count; first = end) {
		struct binary binary = {.counts = &lcov->counts.items[first]};

		while (end < lcov->counts.count &&
		       lcov->counts.items[end].module == binary.counts->module)
			end++;
		binary.count = end - first;
		if (wanted && !trf_image_is_called(name_of(&binary), wanted))
			continue;
		if (!look_for_sources(&binary) ||
		    (binary.has_lines && !TRF_PUSH(&lcov->binaries, binary)))
			return false;
	}
	return true;
}

static bool warn_of_sources(struct trf_export *export, const char *name, bool is_covered)
{
	if (is_covered)
		return trf_export_warn(
			export, "the sources of %s are not here, but the coverage lists them",
			name);
	return trf_export_warn(
		export,
		"the sources of %s are not here, so the coverage leaves it out; %s chooses it",
		name, TRF_WORDS(export->trace->modules.wording, TRF_REMEDY_CHOOSE_IMAGE));
}

/* genhtml stops at a file that it cannot read, such as those of the system's libraries. */
static bool cover_binaries(struct lcov *lcov)
{
	TRF_EACH(binary, &lcov->binaries)
		lcov->has_sources |= binary->has_sources;
	TRF_EACH(binary, &lcov->binaries) {
		bool is_covered = binary->has_sources || !lcov->has_sources;

		if ((!binary->has_sources &&
		     !warn_of_sources(lcov->export, name_of(binary), is_covered)) ||
		    (is_covered &&
		     !trf_coverage_add(&lcov->coverage, binary->counts, binary->count)))
			return false;
	}
	trf_coverage_end(&lcov->coverage);
	return true;
}

static bool write_name(struct trf_out *out, const struct trf_covered *function)
{
	char *name = strndup(function->symbol, function->name_length);

	if (name)
		trf_out_name(out, name, ",");
	trf_out_char(out, '\n');
	free(name);
	return name;
}

/*
 * lcov 2 takes a function to last until the next, unless it has an end line. lcov 1 takes that for
 * the name, so it is written only where the guess would be wrong.
 */
static bool needs_end(const struct trf_covered_file *file, const struct trf_covered *function)
{
	size_t next = TRF_COUNT_UP_TO(&file->functions, line, function->line);
	size_t after = TRF_COUNT_UP_TO(&file->lines, line, function->last_line);

	return after < file->lines.count &&
	       (next == file->functions.count ||
		file->lines.items[after].line < file->functions.items[next].line);
}

static bool write_functions(struct trf_out *out, const struct trf_covered_file *file)
{
	bool has_memory = true;
	size_t hit = 0;

	TRF_EACH(function, &file->functions) {
		trf_out_format(out, "FN:%" PRIu32 ",", function->line);
		if (needs_end(file, function))
			trf_out_format(out, "%" PRIu32 ",", function->last_line);
		has_memory &= write_name(out, function);
	}
	TRF_EACH(function, &file->functions) {
		trf_out_format(out, "FNDA:%" PRIu64 ",", function->count);
		has_memory &= write_name(out, function);
		hit += function->count > 0;
	}
	trf_out_format(out, "FNF:%zu\nFNH:%zu\n", file->functions.count, hit);
	return has_memory;
}

/* Each conditional jump is a block. As in gcov, its first branch is to fall through. */
static void write_branches(struct trf_out *out, const struct trf_covered *items, size_t count)
{
	size_t hit = 0, block = 0;

	for (size_t i = 0; i < count; i++) {
		block = i && items[i].line == items[i - 1].line ? block + 1 : 0;
		for (int is_taken = 0; is_taken <= 1; is_taken++) {
			uint64_t times =
				is_taken ? items[i].taken : items[i].count - items[i].taken;

			trf_out_format(out, "BRDA:%" PRIu32 ",%zu,%d,", items[i].line, block,
				       is_taken);
			trf_out_format(out, items[i].count ? "%" PRIu64 "\n" : "-\n", times);
			hit += times > 0;
		}
	}
	trf_out_format(out, "BRF:%zu\nBRH:%zu\n", 2 * count, hit);
}

static void write_lines(struct trf_out *out, const struct trf_covered *items, size_t count)
{
	size_t hit = 0;

	for (size_t i = 0; i < count; i++) {
		trf_out_format(out, "DA:%" PRIu32 ",%" PRIu64 "\n", items[i].line, items[i].count);
		hit += items[i].count > 0;
	}
	trf_out_format(out, "LF:%zu\nLH:%zu\n", count, hit);
}

/* A binary whose sources are here has other files too: Rust's library, Go's <autogenerated>. */
static bool write_records(const struct lcov *lcov)
{
	struct trf_export *export = lcov->export;
	struct trf_out *out = &export->out;
	const char *first_absent = NULL;
	size_t absent = 0;

	for (size_t at = 0; at < lcov->coverage.count;) {
		struct trf_covered_file file = trf_coverage_next_file(&lcov->coverage, &at);
		struct trf_description place = {
			file.first->module,
			.source = {.path = file.first->path, .md5 = file.first->md5}};

		if (lcov->has_sources && access(file.first->path, R_OK) != 0) {
			first_absent = absent++ ? first_absent : file.first->path;
			continue;
		}
		trf_out_string(out, "TN:\nSF:");
		trf_out_name(out, file.first->path, "");
		trf_out_char(out, '\n');
		if (!trf_export_check_source(export, &place) || !write_functions(out, &file))
			return false;
		write_branches(out, file.branches.items, file.branches.count);
		write_lines(out, file.lines.items, file.lines.count);
		trf_out_string(out, "end_of_record\n");
	}
	return !absent ||
	       trf_export_warn(
		       export,
		       "source files that are not here are left out of the coverage: %zu, such as %s",
		       absent, first_absent);
}

static enum trf_status write_file(struct lcov *lcov, struct trf_error *error)
{
	struct trf_export *export = lcov->export;

	if (!trf_trace_has_stream(export->trace, TRF_STREAM_ITEMS))
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"%s does not hold every instruction; coverage takes Intel PT",
				export->trace->path);
	if (export->part.event ||
	    (export->part.metric && strcmp(export->part.metric, "instructions") != 0))
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"coverage counts instructions, and no other metric");
	TRF_TRY(trf_trace_address_counts(export->trace, &export->part, &lcov->counts, NULL, error));
	if (!list_binaries(lcov) || !cover_binaries(lcov))
		return trf_no_memory(error);
	if (!lcov->coverage.count)
		return trf_fail(error, TRF_ERROR_NO_ITEM,
				"no code that has source lines ran in %s; build it with -g",
				export->options.image ? export->options.image
						      : export->trace->path);
	return write_records(lcov) ? TRF_OK : trf_no_memory(error);
}

enum trf_status trf_export_lcov(struct trf_export *export, struct trf_error *error)
{
	struct lcov lcov = {.export = export};
	enum trf_status status = write_file(&lcov, error);

	free(lcov.counts.items);
	free(lcov.binaries.items);
	free(lcov.coverage.items);
	return status;
}
