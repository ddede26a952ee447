#include "packer.h"

#include "base/vector.h"

enum { TSC_BITS = 56 };

static size_t call_count(const struct strands *strands)
{
	return strands->top - strands->calls;
}

/* A decoder's own stack of calls now differs from ours, so no return to one may be compressed. */
static void drop_calls(struct packer *packer, size_t count)
{
	packer->strands.top -= count;
	packer->depth = 0;
}

static void write_drop(struct packer *packer, unsigned flags, uint64_t call, size_t count)
{
	struct hint hint;

	begin_hint(&hint, TRF_HINT_DROP | flags, call, count);
	write_hint(&packer->encoder, &hint, TRF_HINT_TAG_LAST);
	drop_calls(packer, count);
}

static void forget_calls(struct packer *packer)
{
	drop_calls(packer, call_count(&packer->strands));
	packer->strands.is_cut = true;
}

/* Lists the open calls, whose stack the thread leaves. Returns the last slot. */
static uint64_t list_calls(struct packer *packer, struct hint *hint, unsigned head, uint64_t call)
{
	struct strands *strands = &packer->strands;
	size_t count = TRF_MIN(call_count(strands), TRF_HINT_MAX_SLOTS);
	bool is_cut = strands->is_cut || count < call_count(strands);
	uint64_t last = 0;

	callers_keep(packer);
	begin_hint(hint, head | (is_cut ? TRF_HINT_IS_CUT : 0), call, count);
	add_number(hint, strands->ended);
	for (const struct open_call *at = strands->top + 1 - count; at <= strands->top; at++) {
		uint64_t slot = widen_slot(strands->left, at->slot) & ~(uint64_t)TRF_SLOT_IS_APART;

		slot |= at == strands->calls + 1 && strands->is_apart ? TRF_SLOT_IS_APART : 0;
		add_number(hint, trf_hint_distance(last, slot));
		last = slot;
	}
	drop_calls(packer, call_count(strands));
	strands->ended = strands->is_cut = strands->is_apart = 0;
	return last;
}

static void write_move(struct packer *packer, unsigned flags, uint64_t call)
{
	struct hint hint;

	list_calls(packer, &hint, TRF_HINT_MOVE | flags, call);
	write_hint(&packer->encoder, &hint, TRF_HINT_TAG_LAST);
	packer->strands.is_apart = true;
}

static void write_arrival(struct packer *packer, uint64_t sp)
{
	struct hint hint;

	add_number(&hint, trf_hint_distance(list_calls(packer, &hint, TRF_HINT_ARRIVE, 0), sp));
	add_number(&hint, packer->strands.tsc ? clock_ns(packer->clock, packer->strands.tsc) : 0);
	add_number(&hint, packer->strands.r14);
	callers_arrive(&packer->callers, sp);
	write_hint(&packer->encoder, &hint, TRF_HINT_TAG_LAST);
}

static bool grow(struct strands *strands)
{
	size_t count = call_count(strands) + 1;
	struct open_call *calls = malloc(2 * count * sizeof(*calls));

	if (!calls)
		return false;
	memcpy(calls, strands->calls, count * sizeof(*calls));
	strands_free(strands);
	strands->calls = calls;
	strands->top = calls + count - 1;
	strands->last = calls + 2 * count - 1;
	return true;
}

void strands_push(struct packer *packer, uint64_t return_record, uint32_t slot)
{
	struct strands *strands = &packer->strands;

	if (strands->top == strands->last && !grow(strands))
		forget_calls(packer);
	if (!call_count(strands))
		strands->calls->slot = slot + TRF_STACK_NEAR;
	*++strands->top = (struct open_call){return_record, slot};
}

/* The calls whose return addresses lie below @p sp. */
static size_t count_ended(const struct strands *strands, uint32_t sp)
{
	const struct open_call *at = strands->top;

	while (at > strands->calls && (int32_t)(at->slot - sp) < 0)
		at--;
	return strands->top - at;
}

/* False if @p sp, which has been loaded, may be on another stack. */
static bool is_on_stack(const struct strands *strands, uint64_t sp, size_t *ended)
{
	uint64_t reach = call_count(strands) ? INT32_MAX : 2 * TRF_STACK_NEAR;

	*ended = 0;
	if (sp - (strands->left - TRF_STACK_NEAR) > reach)
		return false;
	*ended = count_ended(strands, sp);
	return !*ended || (uint32_t)sp - strands->top[1 - (ptrdiff_t)*ended].slot <=
				  (*ended < call_count(strands) ? TRF_STACK_SLACK : WORD);
}

static void take_call(struct packer *packer, uint64_t record, uint32_t slot)
{
	struct strands *strands = &packer->strands;
	size_t ended = 0;

	if (!strands->is_unsettled)
		ended = count_ended(strands, slot + WORD);
	else if (!is_on_stack(strands, widen_slot(strands->entered, slot) + WORD, &ended))
		write_move(packer, ended = 0, record >> 8);
	if (ended)
		write_drop(packer, 0, record >> 8, ended);
	strands->is_unsettled = false;
	strands_push(packer, return_record_of(record), slot);
	packer->depth += packer->depth < packer->max_depth;
}

/* After the packet of a jump or return, which plainly ends @p plain calls. */
static void settle(struct packer *packer, uint64_t sp, size_t plain)
{
	struct strands *strands = &packer->strands;
	size_t ended;

	strands->is_unsettled = false;
	if (!is_on_stack(strands, sp, &ended))
		write_arrival(packer, sp);
	else if (ended != plain)
		write_drop(packer, 0, 0, ended);
	else
		drop_calls(packer, ended);
}

/* A retpoline or a return thunk makes a call only to return at once, and decoders know that. */
static bool follows_its_call(const struct strands *strands, const uint8_t *log)
{
	uint64_t record;

	if (log < strands->stretch + CALL_RECORD_BYTES)
		return log == strands->stretch && strands->stretch_follows_call;
	memcpy(&record, log - CALL_RECORD_BYTES, sizeof(record));
	return (uint8_t)record == LOG_CALL &&
	       return_record_of(record) == strands->top->return_record;
}

void strands_begin_stretch(struct strands *strands, const uint8_t *log)
{
	if (!strands->calls)
		strands_start(strands);
	strands->stretch = log;
}

void strands_end_stretch(struct strands *strands, const uint8_t *log)
{
	strands->stretch_follows_call = follows_its_call(strands, log);
}

static void take_return(struct packer *packer, uint64_t record, const uint8_t *log)
{
	struct strands *strands = &packer->strands;
	uint64_t expected = strands->top->return_record;
	bool is_expected =
		record == expected || is_handler_record(expected) || !call_count(strands);
	size_t ended;

	encode_ip(&packer->encoder, PACKET_TIP, record >> 8);
	if (strands->is_unsettled && is_expected && is_on_stack(strands, strands->entered, &ended))
		strands->is_unsettled = ended > 1;
	if (strands->is_unsettled) {
		settle(packer, strands->entered + WORD, call_count(strands) ? 1 : SIZE_MAX);
	} else if (!call_count(strands)) {
		strands->ended++;
		strands->is_apart = false;
	} else if (is_expected) {
		drop_calls(packer, 1);
	} else if (follows_its_call(strands, log)) {
		drop_calls(packer, 1 + (strands->top[-1].return_record == record));
	} else {
		/* It is taken for a jump. If a call has ended, the next one's slot shows that. */
		write_drop(packer, 0, 0, 0);
	}
}

static void take_load(struct strands *strands, uint64_t sp)
{
	size_t ended;

	strands->entered = sp;
	strands->is_unsettled = !is_on_stack(strands, sp, &ended) || ended;
}

/* The log has only the TSC's low bits. */
static uint64_t whole_tsc(const struct clock *clock, uint64_t low)
{
	return clock->ticks +
	       ((int64_t)((low - clock->ticks) << (64 - TSC_BITS)) >> (64 - TSC_BITS));
}

const uint8_t *strands_take(struct packer *packer, const uint8_t *log)
{
	struct strands *strands = &packer->strands;
	uint64_t record;
	uint32_t slot;

	memcpy(&record, log, sizeof(record));
	switch (*log) {
	case LOG_CALL:
		memcpy(&slot, log + RECORD_BYTES, sizeof(slot));
		take_call(packer, record, slot);
		return log + CALL_RECORD_BYTES;
	case LOG_RETURN:
		take_return(packer, record, log);
		break;
	case LOG_JUMP:
		encode_ip(&packer->encoder, PACKET_TIP, record >> 8);
		if (strands->is_unsettled)
			settle(packer, strands->entered, 0);
		break;
	case LOG_STACK_LEFT:
		if (!strands->is_unsettled)
			strands->left = record >> 8;
		strands->tsc = strands->r14 = 0;
		break;
	case LOG_STACK_ENTERED:
		take_load(strands, record >> 8);
		break;
	case LOG_STACK_TIME:
		strands->tsc = whole_tsc(packer->clock, record >> 8);
		break;
	default:
		strands->r14 = record >> 8;
	}
	return log + RECORD_BYTES;
}

void strands_take_signal(struct strands *strands, const struct note *note)
{
	strands->changes[strands->change_count++ % KEPT_SIGNALS] =
		(struct signal_change){note->kind == NOTE_HANDLER, note->address, note->offset};
}

static void enter_handler(struct packer *packer, uint64_t sp, uint64_t frame)
{
	const uint64_t LARGEST_SIGNAL_FRAME = 16 << 10;
	struct strands *strands = &packer->strands;

	strands->interruptions[strands->next_interruption++ % KEPT_SIGNALS] =
		(struct interruption){frame, sp, strands->stopped_at, strands->is_unsettled};
	if (!strands->is_unsettled)
		strands->left = sp;
	if (strands->is_unsettled || sp - frame > LARGEST_SIGNAL_FRAME)
		write_move(packer, TRF_HINT_PUSHES, 0);
	else
		write_drop(packer, TRF_HINT_PUSHES, 0, 0);
	strands->is_unsettled = false;
	strands_push(packer, handler_record(strands->stopped_at), frame);
}

static void leave_handler(struct packer *packer, uint64_t frame, uint64_t sp)
{
	struct strands *strands = &packer->strands;
	struct interruption was = {.sp = frame};

	for (unsigned i = 0; i < KEPT_SIGNALS; i++) {
		unsigned at = (strands->next_interruption + i) % KEPT_SIGNALS;

		if (strands->interruptions[at].frame == frame)
			was = strands->interruptions[at];
	}
	strands->is_apart &= call_count(strands) > 0;
	strands->left = was.was_unsettled ? frame : was.sp;
	strands->entered = sp;
	strands->is_unsettled = was.was_unsettled;
	strands->tsc = strands->r14 = 0;
	if (sp == was.sp - WORD) {
		/* The handler has made up a call, as Go's does to preempt or to panic. */
		write_drop(packer, TRF_HINT_PUSHES, 0, 0);
		strands_push(packer, handler_record(was.ip), sp);
	} else if (sp != was.sp) {
		settle(packer, sp, 0);
	}
}

void strands_take_mark(struct packer *packer, uint64_t record)
{
	enum log_record kind = (uint8_t)record;
	struct strands *strands = &packer->strands;
	size_t count = strands->change_count;

	/* A decoder does not follow a branch that has no packet. */
	if (kind == LOG_ASTRAY || count > KEPT_SIGNALS)
		forget_calls(packer);
	if (kind != LOG_ON) {
		strands->stopped_at = record >> 8;
		return;
	}
	for (size_t i = count - TRF_MIN(count, KEPT_SIGNALS); i < count; i++) {
		struct signal_change change = strands->changes[i % KEPT_SIGNALS];

		if (change.is_handler)
			enter_handler(packer, change.before, change.after);
		else
			leave_handler(packer, change.before - WORD, change.after);
	}
	strands->change_count = 0;
}

void strands_start(struct strands *strands)
{
	strands_free(strands);
	*strands = (struct strands){0};
	strands->calls = strands->top = strands->first_calls;
	strands->last = strands->calls + FIRST_CALLS - 1;
}

void strands_free(struct strands *strands)
{
	if (strands->calls != strands->first_calls)
		free(strands->calls);
}
