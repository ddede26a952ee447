#include "support/request.h"

#include "support/input_words.h"
#include "support/remedies.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_LISTING_COUNT = 20 };

struct request *request_new(const void *defaults, size_t size)
{
	struct request *request = malloc(size);

	if (!request)
		return NULL;
	memcpy(request, defaults, size);
	request->pt.ranges = request->pt_ranges;
	request->open = (struct trf_open_options){
		.size = sizeof(request->open),
		.pt = &request->pt,
		.progress = {.report = watch_report, .context = &request->watch},
		.wording = word_remedy};
	request->listing = (struct trf_dump_options){.size = sizeof(request->listing),
						     .count = DEFAULT_LISTING_COUNT};
	return request;
}

void request_free(struct request *request)
{
	watch_end(&request->watch);
	for (size_t i = 0; i < request->open.code_count; i++)
		free((void *)request->open.code[i].path);
	free((void *)request->open.code);
	free_input_words(request);
	free(request->draft);
	free(request->destination);
	free(request);
}

bool is_standard_output(const struct request *request)
{
	return !request->output_path || !strcmp(request->output_path, "-");
}

bool is_chosen(const struct request *request, const struct trf_thread *thread)
{
	return (!request->filter.has_pid || request->filter.pid == trf_thread_pid(thread)) &&
	       (!request->filter.has_tid || request->filter.tid == trf_thread_tid(thread));
}

bool is_filtered(const struct request *request)
{
	return request->filter.has_tid || request->filter.has_pid || request->filter.has_cpu ||
	       request->filter.from.kind != TRF_POINT_NONE ||
	       request->filter.to.kind != TRF_POINT_NONE;
}

struct trf_profile_options chosen_profile_options(const struct request *request)
{
	return (struct trf_profile_options){.size = sizeof(struct trf_profile_options),
					    .metric = request->metric,
					    .event = request->event,
					    .inlines = request->inlines,
					    .filter = request->filter,
					    .counters_apart = request->counters_apart};
}
