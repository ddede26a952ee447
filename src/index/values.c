#include "index/values.h"

enum { LONGEST_LEAD = 255 };

static void begin_row(struct trf_kept_values *kept, uint64_t id, bool follows_code)
{
	kept->row = (struct trf_event_row){id, id, id, .follows_code = follows_code};
}

/* Events at two addresses are in two calls, as when a signal's handler comes between them. */
static void extend_row(struct trf_kept_values *kept, uint64_t id, uint64_t address)
{
	struct trf_event_row *row = &kept->row;

	if (id != row->end)
		begin_row(kept, id, true);
	if (address && row->address && address != row->address)
		begin_row(kept, row->addressed_end, false);
	row->end = id + 1;
	if (address) {
		row->address = address;
		row->addressed_end = row->end;
	}
}

void trf_kept_values_pass(struct trf_kept_values *kept, struct trf_item item)
{
	bool hides_calls = item.kind == TRF_ITEM_ERROR || item.code == TRF_EVENT_OMISSION;

	if (hides_calls)
		kept->entries.count = 0;
	if (hides_calls || item.code == TRF_EVENT_HARDWARE_DISABLED)
		begin_row(kept, item.id + 1, false);
	else
		extend_row(kept, item.id,
			   item.code == TRF_EVENT_SOFTWARE_DISABLED ? item.value : 0);
}

/* @p later is how many other calls have had their arguments kept since the result's own. */
static void tie_result(struct trf_kept_values *kept, uint64_t later)
{
	if (later >= kept->entries.count)
		return;

	struct trf_kept_value *result = TRF_LAST(&kept->calls);
	struct trf_kept_value *arguments =
		&kept->calls.items[kept->entries.items[kept->entries.count - 1 - later]];

	if (arguments->partner || result - arguments > INT32_MAX)
		return;
	arguments->partner = (int32_t)(result - arguments);
	result->partner = -arguments->partner;
}

bool trf_kept_values_add(struct trf_kept_values *kept, uint64_t id, const uint8_t *bytes,
			 size_t size)
{
	struct trf_kept_value value = {.id = id, .offset = kept->bytes.count};
	struct trf_raw_values raw;

	if (!trf_raw_values_read(&raw, bytes, size))
		return true;
	if (!trf_bytes_append(&kept->bytes, bytes, raw.size))
		return false;
	value.kind = raw.kind;
	if (trf_raw_values_event(&raw) == TRF_EVENT_SYSTEM_CALL) {
		begin_row(kept, id + 1, false);
		return TRF_PUSH(&kept->system_calls, value);
	}

	extend_row(kept, id, raw.address);
	/* Only a return leads to a result, but the kernel too may enter a function. */
	if (raw.kind == TRF_VALUES_ARGUMENTS || kept->row.follows_code)
		value.reach = 1 + TRF_MIN(id - kept->row.start, LONGEST_LEAD - 1);
	if (!TRF_PUSH(&kept->calls, value))
		return false;
	if (raw.kind == TRF_VALUES_RESULT && raw.count > 1)
		tie_result(kept, raw.all[1]);
	return raw.kind != TRF_VALUES_ARGUMENTS || TRF_PUSH(&kept->entries, kept->calls.count - 1);
}

size_t trf_kept_values_bytes(const struct trf_kept_values *kept)
{
	return TRF_BYTES(&kept->system_calls) + TRF_BYTES(&kept->calls) + TRF_BYTES(&kept->bytes) +
	       TRF_BYTES(&kept->entries);
}

void trf_kept_values_free(struct trf_kept_values *kept)
{
	free(kept->system_calls.items);
	free(kept->calls.items);
	free(kept->bytes.items);
	free(kept->entries.items);
}

static const struct trf_kept_value *find(const trf_kept_list *list, uint64_t id)
{
	size_t count = TRF_COUNT_UP_TO(list, id, id);

	return count && list->items[count - 1].id == id ? &list->items[count - 1] : NULL;
}

const struct trf_kept_value *trf_kept_value_at(const struct trf_kept_values *kept, uint64_t id)
{
	const struct trf_kept_value *found = find(&kept->system_calls, id);

	return found ? found : find(&kept->calls, id);
}

const struct trf_kept_value *trf_kept_value_after(const struct trf_kept_values *kept, uint64_t id,
						  enum trf_values_kind kind)
{
	const struct trf_kept_value *all = kept->calls.items;

	for (size_t at = TRF_PARTITION(kept->calls.count, i, all[i].id < id);
	     at < kept->calls.count && all[at].id - id < all[at].reach; at++)
		if (all[at].kind == kind)
			return &all[at];
	return NULL;
}

struct trf_raw_values trf_kept_value_read(const struct trf_kept_values *kept,
					  const struct trf_kept_value *value)
{
	struct trf_raw_values raw = {0};

	trf_raw_values_read(&raw, kept->bytes.items + value->offset,
			    kept->bytes.count - value->offset);
	return raw;
}
