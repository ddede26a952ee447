#include "flow/hint.h"

#include "base/reader.h"

static uint64_t read_number(struct trf_reader *reader)
{
	return trf_read_leb128(reader, false);
}

uint64_t trf_hint_address(const uint8_t *bytes, size_t size)
{
	struct trf_reader reader = {.data = bytes, .size = size};

	return read_number(&reader) & TRF_HINT_HAS_ADDRESS ? read_number(&reader) : 0;
}

static bool read_slots(struct trf_hints *hints, struct trf_hint *hint, struct trf_reader *reader)
{
	uint64_t last = 0;

	hint->ended = read_number(reader);
	if (!TRF_RESERVE(&hints->slots, hint->first_slot + hint->count))
		return false;
	for (size_t i = 0; i < hint->count; i++)
		hints->slots.items[hint->first_slot + i] = last =
			trf_hint_follow(last, read_number(reader));
	if (hint->kind == TRF_HINT_ARRIVE) {
		hint->sp = trf_hint_follow(last, read_number(reader));
		hint->earliest_tsc = hint->tsc = read_number(reader);
		hint->r14 = read_number(reader);
	}
	if (!reader->overrun)
		hints->slots.count += hint->count;
	return true;
}

/* Leaves each address doubled, plus 1 if a signal struck there. */
static bool read_callers(struct trf_hints *hints, const struct trf_hint *hint,
			 struct trf_reader *reader)
{
	uint64_t last = 0;

	if (!TRF_RESERVE(&hints->slots, hint->first_slot + hint->count))
		return false;
	for (size_t i = 0; i < hint->count; i++) {
		uint64_t number = read_number(reader);

		last = trf_hint_follow(last, number >> 1);
		hints->slots.items[hint->first_slot + i] = last << 1 | (number & 1);
	}
	if (!reader->overrun)
		hints->slots.count += hint->count;
	return true;
}

bool trf_hints_read(struct trf_hints *hints, const uint8_t *bytes, size_t size)
{
	struct trf_reader reader = {.data = bytes, .size = size};
	uint64_t head = read_number(&reader);

	if (head & TRF_HINT_HAS_ADDRESS)
		read_number(&reader);

	uint64_t count = read_number(&reader);
	struct trf_hint hint = {
		.kind = head & TRF_HINT_KINDS,
		.pushes = head & TRF_HINT_PUSHES,
		.is_cut = head & TRF_HINT_IS_CUT,
		.lists_callers = head & TRF_HINT_LISTS_CALLERS,
		.count = count,
		.first_slot = hints->slots.count,
	};
	bool has_slots = hint.kind != TRF_HINT_DROP;

	if (hint.kind == TRF_HINT_TIME || count > (has_slots ? TRF_HINT_MAX_SLOTS : UINT32_MAX))
		return true;
	if (hint.lists_callers && (has_slots || count > size))
		return true;
	if (hint.lists_callers && !read_callers(hints, &hint, &reader))
		return false;
	if (has_slots && !read_slots(hints, &hint, &reader))
		return false;
	return reader.overrun || TRF_PUSH(&hints->all, hint);
}

bool trf_hints_copy(struct trf_hints *to, const struct trf_hints *from, const struct trf_hint *hint)
{
	if (!TRF_PUSH(&to->all, *hint))
		return false;
	TRF_LAST(&to->all)->first_slot = to->slots.count;
	if (hint->kind == TRF_HINT_DROP && !hint->lists_callers)
		return true;
	for (size_t i = 0; i < hint->count; i++)
		if (!TRF_PUSH(&to->slots, from->slots.items[hint->first_slot + i]))
			return false;
	return true;
}

void trf_hints_free(struct trf_hints *hints)
{
	free(hints->all.items);
	free(hints->slots.items);
}
