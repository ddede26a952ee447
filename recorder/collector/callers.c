#include "packer.h"

enum { MOST_PARKED = 1 << 14 };

static void end_calls(struct listed_stack *stack, uint64_t count)
{
	stack->calls.count -= TRF_MIN(stack->calls.count, count);
}

void callers_seed(struct packer *packer, const struct caller *frames, size_t count, bool is_cut)
{
	struct callers *callers = &packer->callers;

	strands_start(&packer->strands);
	packer->depth = callers->under.calls.count = 0;
	callers->under.is_cut = is_cut;
	callers->must_list = true;
	while (count--)
		strands_push(packer, log_record(LOG_RETURN, frames[count].address),
			     frames[count].slot);
}

void callers_keep(struct packer *packer)
{
	const struct strands *strands = &packer->strands;
	struct listed_stack *under = &packer->callers.under;

	if (!packer->callers.is_kept)
		return;
	end_calls(under, strands->is_cut ? UINT64_MAX : strands->ended);
	under->is_cut |= strands->is_cut;
	for (const struct open_call *at = strands->calls + 1; at <= strands->top; at++) {
		struct caller call = {at->return_record, widen_slot(strands->left, at->slot)};

		if (!TRF_PUSH(&under->calls, call)) {
			under->calls.count = 0;
			under->is_cut = true;
		}
	}
}

/* Whether @p sp lies just above one of the stack's slots. If so, the calls below it end. */
static bool land(struct listed_stack *stack, uint64_t sp)
{
	for (size_t i = stack->calls.count; i--;) {
		if (sp - stack->calls.items[i].slot - 1 < TRF_STACK_NEAR &&
		    (!i || sp - stack->calls.items[i - 1].slot - 1 >= TRF_STACK_NEAR)) {
			stack->calls.count = i;
			return true;
		}
	}
	return false;
}

/* Takes over the stack, in place of one that waited at the same address. */
static void park(struct callers *callers, struct listed_stack stack)
{
	uint64_t sp = stack.calls.count ? TRF_LAST(&stack.calls)->slot + WORD : 0;
	uint32_t place = trf_map_get(&callers->parked_by_sp, sp);

	if (sp && !place && callers->parked.count < MOST_PARKED &&
	    TRF_PUSH(&callers->parked, (struct listed_stack){0}) &&
	    trf_map_set(&callers->parked_by_sp, sp, callers->parked.count))
		place = callers->parked.count;
	free(place ? callers->parked.items[place - 1].calls.items : stack.calls.items);
	if (place)
		callers->parked.items[place - 1] = stack;
}

void callers_arrive(struct callers *callers, uint64_t sp)
{
	struct listed_stack next = {.is_cut = true};
	uint32_t place = trf_map_get(&callers->parked_by_sp, sp);

	if (!callers->is_kept || land(&callers->under, sp))
		return;
	if (place && callers->parked.items[place - 1].calls.count) {
		next = callers->parked.items[place - 1];
		next.calls.count--;
		callers->parked.items[place - 1] = (struct listed_stack){0};
	}
	park(callers, callers->under);
	callers->under = next;
}

void callers_list(struct packer *packer, bool is_at_call)
{
	const struct strands *strands = &packer->strands;
	struct listed_stack under = packer->callers.under;
	uint64_t last = 0;
	struct hint hint;

	end_calls(&under, strands->is_cut ? UINT64_MAX : strands->ended);

	size_t total = under.calls.count + (strands->top - strands->calls);
	size_t count = TRF_MIN(total, TRF_HINT_MAX_SLOTS);
	bool is_cut = under.is_cut || strands->is_cut || count < total;
	begin_hint(&hint,
		   TRF_HINT_DROP | TRF_HINT_LISTS_CALLERS | (is_cut ? TRF_HINT_IS_CUT : 0) |
			   (is_at_call ? TRF_HINT_PUSHES : 0),
		   0, count);
	for (size_t i = total - count; i < total; i++) {
		uint64_t record = i < under.calls.count
					  ? under.calls.items[i].address
					  : strands->calls[1 + i - under.calls.count].return_record;

		add_number(&hint,
			   trf_hint_distance(last, record >> 8) << 1 | is_handler_record(record));
		last = record >> 8;
	}
	write_hint(&packer->encoder, &hint, TRF_HINT_TAG_LAST);
}

void callers_free(struct callers *callers)
{
	TRF_EACH(stack, &callers->parked)
		free(stack->calls.items);
	free(callers->parked.items);
	free(callers->under.calls.items);
	trf_map_free(&callers->parked_by_sp);
	*callers = (struct callers){0};
}
