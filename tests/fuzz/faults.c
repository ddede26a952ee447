/*
 * faults FOLDER KEPT TARGET: what every parser must survive. FOLDER is from seeds.py, and KEPT has
 * a folder for each target with the inputs that once broke it.
 */
#include "fuzz/surroundings.h"
#include "fuzz/views.h"

#include "base/file.h"
#include "base/vector.h"

#include <err.h>
#include <glob.h>
#include <limits.h>
#include <string.h>

static struct outcome whole, part;
static unsigned failures;

static void complain(const struct trf_file *seed, const char *what, size_t view, size_t place)
{
	if (failures++ < 20)
		warnx("%s, view %zu: %s %zu: %s\n%s%.*s", seed->path, view, what, place,
		      part.error.message, part.warnings, (int)TRF_MIN(part.size, 200), part.text);
}

static bool are_same_results(void)
{
	return whole.error.status == part.error.status && whole.size == part.size &&
	       !memcmp(whole.text, part.text, whole.size);
}

static void replay(const struct target *target, const struct trf_file *input)
{
	target_write(target, input->data, input->size);
	for (size_t view = 0; view < view_count(); view++)
		view_run(target, view, &whole);
}

static uint64_t folded_total(struct outcome *outcome)
{
	uint64_t total = 0;

	outcome->text[outcome->size] = 0;
	for (char *end = outcome->text; (end = strchr(end, '\n')); end++)
		total += strtoull(memrchr(outcome->text, ' ', end - outcome->text), NULL, 10);
	return total;
}

struct boundaries {
	bool *is_at;
	size_t size;
};

static bool note_record(void *context, const struct trf_record *record)
{
	struct boundaries *found = context;

	/* A run of padding is listed as one record. */
	for (size_t i = 0; i <= record->size && record->offset + i < found->size; i++)
		found->is_at[record->offset + i] |=
			!i || i == record->size || !strcmp(record->type, "pad");
	return true;
}

/* Where a stream of lines or records could as well have ended, so that no reader can see a cut. */
static bool *find_boundaries(const struct target *target, const struct trf_file *seed)
{
	struct boundaries found = {calloc(seed->size + 1, sizeof(bool)), seed->size};
	struct trf_trace *trace;

	if (!found.is_at)
		err(EXIT_FAILURE, "calloc");
	found.is_at[0] = true;
	for (size_t i = 0; target->is_text && i < seed->size; i++)
		found.is_at[i + 1] = seed->data[i] == '\n' ||
				     (i + 1 < seed->size && seed->data[i + 1] == '\n') ||
				     (found.is_at[i] && seed->data[i] == ' ');
	for (size_t i = 0; target->record_size && i < seed->size; i += target->record_size)
		found.is_at[i] = true;
	if (!target->is_text && trf_records_open(target->file, NULL, &trace, NULL) == TRF_OK) {
		trf_records_visit(trace, NULL, note_record, &found, NULL);
		trf_trace_close(trace);
	}
	return found.is_at;
}

/* The result is no more than the whole, and says that it is cut; or there is a clear refusal. */
static void cut(const struct target *target, const struct trf_file *seed)
{
	target_write(target, seed->data, seed->size);
	view_run(target, VIEW_FOLDED, &whole);

	bool *is_boundary = find_boundaries(target, seed);
	uint64_t total = folded_total(&whole);
	if (!total)
		complain(seed, "no profile at its whole length", VIEW_FOLDED, seed->size);
	for (size_t size = 0; size < seed->size; size++) {
		target_write(target, seed->data, size);
		view_run(target, size % view_count(), &part);
		view_run(target, VIEW_FOLDED, &part);
		if (part.error.status != TRF_OK) {
			if (!strstr(part.error.message, target->file) &&
			    !strstr(part.error.message, target->input))
				complain(seed, "no file is named when cut at", VIEW_FOLDED, size);
		} else if (folded_total(&part) > total) {
			complain(seed, "more than the whole when cut at", VIEW_FOLDED, size);
		} else if (!is_boundary[size] && !are_same_results() &&
			   !strcmp(whole.warnings, part.warnings)) {
			complain(seed, "no note when cut at", VIEW_FOLDED, size);
		}
	}
	free(is_boundary);
}

/* Whichever allocation fails, the result is the right one or "out of memory". */
static void starve(const struct target *target, const struct trf_file *seed, size_t view,
		   long stride)
{
	target_write(target, seed->data, seed->size);
	allocations_to_failure = LONG_MAX;
	view_run(target, view, &whole);

	long count = LONG_MAX - allocations_to_failure;
	for (long place = 1 + (long)view % stride; place <= count; place += stride) {
		allocations_to_failure = place;
		view_run(target, view, &part);
		if (part.error.status != TRF_ERROR_MEMORY &&
		    !(view_varies(view) ? whole.error.status == part.error.status
					: are_same_results()))
			complain(seed, "a wrong result at allocation", view, place);
	}
	allocations_to_failure = 0;
}

/* Opening is the same for all views, so each has a share of the allocations. */
static void try_seed(const struct target *target, const struct trf_file *seed)
{
	const char *setting = getenv("FAULTS_STRIDE");
	long stride = setting ? strtol(setting, NULL, 10) : 7;

	replay(target, seed);
	cut(target, seed);
	for (size_t view = 0; view < view_count(); view++)
		starve(target, seed, view, view == VIEW_FOLDED || stride < 1 ? 1 : stride);
}

static size_t for_each_file(const struct target *target, const char *folder, const char *name,
			    void (*check)(const struct target *target, const struct trf_file *file))
{
	char pattern[PATH_MAX];
	glob_t found = {0};

	snprintf(pattern, sizeof(pattern), "%s/%s/*", folder, name);
	glob(pattern, 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct trf_error error;
		struct trf_file file;

		if (trf_file_open(found.gl_pathv[i], &file, &error) != TRF_OK)
			errx(EXIT_FAILURE, "%s", error.message);
		check(target, &file);
		trf_file_close(&file);
	}

	size_t count = found.gl_pathc;
	globfree(&found);
	return count;
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(EXIT_FAILURE, "usage: faults FOLDER KEPT TARGET");

	const struct target *target = target_enter(argv[1], argv[3]);
	for_each_file(target, argv[2], target->name, replay);
	if (!for_each_file(target, ".", "seeds", try_seed))
		errx(EXIT_FAILURE, "%s has no seeds", target->name);
	return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
