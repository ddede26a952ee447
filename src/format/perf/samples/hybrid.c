#include "format/perf/samples/hybrid.h"

#include "base/text.h"

#include <stdio.h>

static bool is_of_a_core(const char *name)
{
	return TRF_STARTS_WITH(name, "cpu_", "armv7_", "armv8_", "armv9_", "apple_");
}

/* One code may mean two things on two kinds of core. */
static bool is_code(const char *event)
{
	return strstr(event, "event=") || strstr(event, "config=") ||
	       (*event == 'r' && event[1 + strspn(event + 1, "0123456789abcdefABCDEFx")] == '/');
}

static void take_off_core(struct trf_counter *counter)
{
	const char *first = strchr(counter->name, '/'), *last = strrchr(counter->name, '/');

	if (first != last && is_of_a_core(counter->name) && !is_code(first + 1))
		snprintf(counter->common_name, sizeof(counter->common_name), "%.*s%s%s",
			 (int)(last - first - 1), first + 1, last[1] && last[1] != ':' ? ":" : "",
			 last + 1);
}

static uint64_t key_of(const struct trf_counter *counter)
{
	return trf_hash_text(counter->common_name, 0);
}

bool trf_hybrid_join(trf_counters *counters)
{
	enum { ONCE = 1, SEVERAL };
	struct trf_map seen = {0};
	bool ok = true;

	TRF_EACH(counter, counters) {
		take_off_core(counter);
		ok = ok && trf_map_set(&seen, key_of(counter),
				       trf_map_get(&seen, key_of(counter)) ? SEVERAL : ONCE);
	}
	TRF_EACH(counter, counters)
		if (trf_map_get(&seen, key_of(counter)) == ONCE)
			*counter->common_name = 0;
	trf_map_free(&seen);
	return ok;
}
