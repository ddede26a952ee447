/* The public calls for live input: buffering bytes until their format is known, and snapshots. */
#include "format/live.h"

#include "base/options.h"
#include "format/supplied.h"
#include "recording/report.h"
#include "source/samples/result.h"

#include <tracefold/live.h>

/*
 * Records come out of order, so they wait until a profile is wanted or there are this many bytes.
 */
enum { WINDOW_SIZE = 8 << 20 };

static const struct trf_live_format *const formats[] = {&trf_hwpmc_live, &trf_perf_live};

struct trf_live {
	struct trf_trace *trace;
	struct trf_collector *collector;
	const struct trf_live_format *format; /* NULL until it is recognised. */
	void *state;
	TRF_VECTOR(uint8_t) bytes;
	size_t unread_size; /* What the reader left last time. */
	bool has_ended;
};

static enum trf_status addresses(void *live, const struct trf_profile_options *options,
				 trf_address_costs *costs, struct trf_error *error)
{
	return trf_collector_addresses(((struct trf_live *)live)->collector, options, costs, error);
}

static enum trf_status prepare(struct trf_live *live, const char *name,
			       const struct trf_open_options *options,
			       const struct trf_profile_options *profile, struct trf_error *error)
{
	static const struct trf_source_kind kind = {.addresses = addresses};
	static const trf_counters no_counters;

	live->trace = trf_trace_new(name);
	live->collector =
		live->trace ? trf_collector_create(live->trace, &no_counters, profile) : NULL;
	if (!live->collector)
		return trf_no_memory(error);
	live->collector->keeps_addresses = true;
	live->trace->format = "live";
	live->trace->modules.wording = options->wording;
	trf_trace_add_source(live->trace, &kind, live, 0);
	live->trace->modules.takes_any_machine = true;
	return trf_supply_code(live->trace, options, error);
}

enum trf_status trf_live_open(const char *name, const struct trf_open_options *options,
			      const struct trf_profile_options *profile, struct trf_live **out,
			      struct trf_error *error)
{
	struct trf_open_options own;
	struct trf_profile_options own_profile;

	TRF_REQUIRE(out, error);
	*out = NULL;
	TRF_REQUIRE(name, error);
	TRF_TAKE_OPTIONS(&own, options, error);
	TRF_TAKE_OPTIONS(&own_profile, profile, error);

	struct trf_live *live = calloc(1, sizeof(*live));
	enum trf_status status =
		live ? prepare(live, name, &own, &own_profile, error) : trf_no_memory(error);
	if (status == TRF_OK)
		*out = live;
	else
		trf_live_close(live);
	return status;
}

void trf_live_close(struct trf_live *live)
{
	if (!live)
		return;
	if (live->format)
		live->format->free(live->state);
	trf_collector_free(live->collector);
	trf_trace_close(live->trace);
	free(live->bytes.items);
	free(live);
}

static enum trf_status recognise(struct trf_live *live, struct trf_reader start,
				 struct trf_error *error)
{
	const struct trf_file file = {.data = start.data, .size = start.size};

	for (size_t i = 0; start.size >= TRF_LIVE_START_SIZE && i < TRF_COUNT(formats); i++) {
		if (!formats[i]->format->recognises(&file))
			continue;
		live->format = formats[i];
		live->trace->format = formats[i]->format->name;
		return formats[i]->start(live->trace, start, &live->state,
					 &live->collector->counters, error);
	}
	return trf_fail(error, TRF_ERROR_UNSUPPORTED,
			"%s is neither an hwpmc log nor perf's samples, so it cannot be read live",
			live->trace->path);
}

static enum trf_status read_waiting(struct trf_live *live, bool is_last, struct trf_error *error)
{
	struct trf_reader bytes = {.data = live->bytes.items, .size = live->bytes.count};

	if (live->has_ended || (!live->format && !is_last && bytes.size < TRF_LIVE_START_SIZE))
		return TRF_OK;
	if (!live->format)
		TRF_TRY(recognise(live, bytes, error));

	enum trf_status status =
		live->format->read(live->state, &bytes, is_last, live->collector, error);
	live->bytes.count = live->unread_size = trf_reader_left(&bytes);
	memmove(live->bytes.items, bytes.data + bytes.offset, live->bytes.count);
	live->has_ended = status != TRF_OK;
	return status == TRF_ERROR_NO_ITEM ? TRF_OK : status;
}

enum trf_status trf_live_feed(struct trf_live *live, const void *bytes, size_t size,
			      struct trf_error *error)
{
	TRF_REQUIRE(live && (bytes || !size), error);
	if (live->has_ended)
		return TRF_OK;
	if (!size)
		return read_waiting(live, true, error);
	if (!TRF_RESERVE(&live->bytes, live->bytes.count + size))
		return trf_no_memory(error);
	memcpy(live->bytes.items + live->bytes.count, bytes, size);
	live->bytes.count += size;
	return !live->format || live->bytes.count - live->unread_size >= WINDOW_SIZE
		       ? read_waiting(live, false, error)
		       : TRF_OK;
}

bool trf_live_has_ended(const struct trf_live *live)
{
	return !live || live->has_ended;
}

struct trf_trace *trf_live_trace(struct trf_live *live)
{
	return live ? live->trace : NULL;
}

enum trf_status trf_live_profile(struct trf_live *live, const struct trf_profile_options *options,
				 enum trf_live_span span, struct trf_profile **out,
				 struct trf_error *error)
{
	struct trf_profile_options own;

	TRF_REQUIRE(out, error);
	*out = NULL;
	TRF_REQUIRE(live, error);
	TRF_TAKE_OPTIONS(&own, options, error);
	TRF_TRY(read_waiting(live, false, error));
	if (!trf_report_modules(live->trace))
		return trf_no_memory(error);
	TRF_TRY(trf_collector_snapshot(live->collector, &own, span == TRF_LIVE_DELTA, out, error));
	(*out)->wording = live->trace->modules.wording;
	return TRF_OK;
}

enum trf_status trf_live_mark(struct trf_live *live, struct trf_error *error)
{
	TRF_REQUIRE(live, error);
	return trf_collector_mark(live->collector) ? TRF_OK : trf_no_memory(error);
}
