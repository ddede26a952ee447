/* The durations of calls, by function. */
#include "query/calls/account.h"

#include "base/options.h"
#include "binary/space/wanted.h"
#include "query/calls/ledger.h"
#include "recording/report.h"

struct open_call {
	const struct trf_thread *thread;
	uint64_t id, ticks, callee_ticks;
	uint32_t tally;
	bool is_unseen;
	uint8_t code;
};

struct thread_state {
	struct trf_ledger ledger;
	TRF_VECTOR(struct open_call) stack;
	const struct trf_thread *thread; /* Of the events at hand. */
	size_t open_at_gap;
	uint64_t slow_ticks; /* A quicker call cannot be among the slowest. */
};

struct trf_account {
	struct trf_account_options options;
	bool has_bars;
	struct trf_wanted function;
	struct trf_ledger ledger;
	struct trf_account_row *rows;
	struct trf_timed_call *slowest;
	struct trf_values *values; /* Of those. */
	struct trf_account_result result;
};

static uint32_t meet_function(const struct trf_account *account, struct trf_ledger *ledger,
			      struct trf_calls *calls, uint32_t number)
{
	uint32_t place = trf_ledger_add(ledger, number);
	struct trf_function_info info;

	if (!place || !account->function.name)
		return place;
	if (trf_calls_function(calls, number, &info) != TRF_OK)
		return 0;
	ledger->all.items[place - 1].is_chosen =
		trf_wanted_matches(&account->function, info.name, info.image);
	return place;
}

/* @p exit is NULL for a call that was sifted. */
static bool note_slow(struct thread_state *state, size_t wanted, const struct trf_thread *thread,
		      struct trf_timed_call timed, const struct trf_call_event *exit)
{
	struct trf_ledger *ledger = &state->ledger;
	struct trf_slow_call call = {.timed = timed};

	if (exit)
		call.entry = trf_values_of_event(
			thread,
			&(struct trf_call_event){.id = timed.id, .function = exit->function});
	if (call.entry.kept)
		call.exit = trf_values_of_event(state->thread, exit);
	if (!TRF_PUSH(&ledger->slowest, call))
		return false;
	if (ledger->slowest.count > 2 * wanted) {
		trf_ledger_keep_slowest(ledger, wanted);
		state->slow_ticks = TRF_LAST(&ledger->slowest)->timed.ticks;
	}
	return true;
}

static inline bool add_to_bars(struct trf_bars *bars, const struct trf_thread *thread,
			       const struct trf_whole_call *call)
{
	return trf_bars_count_quickly(bars, call->ticks, call->start_ticks) ||
	       trf_bars_add_bar(bars,
				&(struct trf_bar){1,
						  {call->ticks, call->start_ticks, thread->tid,
						   call->id, call->end_id - call->id}});
}

static inline bool count_call(const struct trf_account_options *options, struct thread_state *state,
			      const struct trf_thread *thread, struct trf_function_tally *tally,
			      const struct trf_whole_call *call, const struct trf_call_event *exit)
{
	tally->self += call->ticks - call->callee_ticks;
	if (options->slowest && call->ticks >= state->slow_ticks &&
	    !note_slow(state, options->slowest, thread,
		       (struct trf_timed_call){thread->pid, thread->tid, call->id,
					       call->start_ticks, call->ticks,
					       .row = tally->number},
		       exit))
		return false;
	return trf_durations_add(&tally->durations, call->ticks);
}

static bool leave(const struct trf_account_options *options, bool has_bars,
		  struct thread_state *state, const struct trf_call_event *exit)
{
	size_t depth = --state->stack.count;
	struct open_call *call = &state->stack.items[depth];
	struct trf_function_tally *tally = &state->ledger.all.items[call->tally];
	uint64_t ticks = exit->ticks - call->ticks;
	bool spans_gap = depth < state->open_at_gap;
	/* The middle of a call is no call of its own to be missed. */
	bool is_wanted = tally->is_chosen && call->code != TRF_CALL_SUSPENSION &&
			 !(call->code == TRF_BY_SWITCH && exit->code == TRF_BY_SWITCH);

	if (depth)
		call[-1].callee_ticks += ticks;
	state->ledger.suspensions += call->code == TRF_CALL_SUSPENSION;
	if (spans_gap)
		state->open_at_gap = depth;
	if (options->recursive_only) {
		is_wanted &= tally->has_recursed;
		tally->has_recursed &= --tally->on_stack > 0;
	}
	if (!is_wanted || call->is_unseen || exit->is_unseen) {
		state->ledger.incomplete_calls += is_wanted;
		return true;
	}
	state->ledger.calls_over_gaps += spans_gap;

	struct trf_whole_call whole = {call->id, call->ticks, ticks, call->callee_ticks,
				       .end_id =
					       call->thread == state->thread ? exit->id : call->id};
	return count_call(options, state, call->thread, tally, &whole, exit) &&
	       (!has_bars || add_to_bars(&tally->bars, call->thread, &whole));
}

static inline uint32_t find_tally(const struct trf_account *account, struct trf_ledger *ledger,
				  struct trf_calls *calls, uint32_t number)
{
	uint32_t place = number < ledger->index.count ? ledger->index.items[number] : 0;

	return place ? place : meet_function(account, ledger, calls, number);
}

static bool take(void *context, void *own, struct trf_calls *calls,
		 const struct trf_call_event *events, size_t count)
{
	const struct trf_account_options options = ((struct trf_account *)context)->options;
	struct thread_state *state = own;
	bool has_bars = ((struct trf_account *)context)->has_bars;
	struct trf_ledger *ledger = &state->ledger;

	state->thread = calls->thread;
	if (!TRF_RESERVE(&state->stack, state->stack.count + count))
		return false;
	for (const struct trf_call_event *event = events; event < events + count; event++) {
		if (event->kind == TRF_CALL_ENTER) {
			uint32_t place = find_tally(context, ledger, calls, event->function);

			if (!place)
				return false;
			if (options.recursive_only && ledger->all.items[place - 1].on_stack++)
				ledger->all.items[place - 1].has_recursed = true;
			state->stack.items[state->stack.count++] =
				(struct open_call){calls->thread, event->id,	    event->ticks, 0,
						   place - 1,	  event->is_unseen, event->code};
		} else if (event->kind == TRF_CALL_EXIT) {
			if (!leave(&options, has_bars, state, event))
				return false;
		} else if (event->kind == TRF_CALL_GAP) {
			state->open_at_gap = state->stack.count;
		} else if (event->kind == TRF_CALL_SIFTED && state->stack.count) {
			TRF_LAST(&state->stack)->callee_ticks += event->value;
		}
	}
	return true;
}

/* Takes calls for as long as they only add to a count, or are not wanted. Returns the next. */
static const struct trf_whole_call *count_quickly(const struct trf_ledger *ledger,
						  uint64_t slow_ticks,
						  const struct trf_whole_call *call,
						  const struct trf_whole_call *end)
{
	const uint32_t *index = ledger->index.items;
	struct trf_function_tally *all = ledger->all.items;

	for (size_t known = ledger->index.count;
	     call < end && call->function < known && index[call->function]; call++) {
		struct trf_function_tally *tally = &all[index[call->function] - 1];
		uint64_t ticks = call->ticks;

		if (__builtin_expect(ticks < tally->durations.limit && ticks < slow_ticks, 1)) {
			tally->self += ticks - call->callee_ticks;
			tally->durations.counts[ticks]++;
		} else if (tally->is_chosen) {
			break;
		}
	}
	return call;
}

static bool sift(void *context, void *own, struct trf_calls *calls,
		 const struct trf_whole_call *whole, size_t count)
{
	const struct trf_account_options *options = &((struct trf_account *)context)->options;
	struct thread_state *state = own;

	for (const struct trf_whole_call *call = whole, *end = whole + count;
	     (call = count_quickly(&state->ledger,
				   options->slowest ? state->slow_ticks : UINT64_MAX, call, end)) <
	     end;
	     call++) {
		uint32_t place = find_tally(context, &state->ledger, calls, call->function);
		struct trf_function_tally *tally =
			place ? &state->ledger.all.items[place - 1] : NULL;

		if (!tally || (tally->is_chosen &&
			       !count_call(options, state, calls->thread, tally, call, NULL)))
			return false;
	}
	return true;
}

/* A loop of its own, so that an account without bars pays nothing for them. */
static bool sift_with_bars(void *context, void *own, struct trf_calls *calls,
			   const struct trf_whole_call *whole, size_t count)
{
	struct trf_ledger *ledger = &((struct thread_state *)own)->ledger;

	if (!sift(context, own, calls, whole, count))
		return false;
	for (const struct trf_whole_call *call = whole; call < whole + count; call++) {
		struct trf_function_tally *tally =
			&ledger->all.items[ledger->index.items[call->function] - 1];

		if (tally->is_chosen && !add_to_bars(&tally->bars, calls->thread, call))
			return false;
	}
	return true;
}

static enum trf_status join(void *context, void *own, struct trf_calls *calls,
			    struct trf_error *error)
{
	struct trf_account *account = context;

	return trf_ledger_join(&account->ledger, &((struct thread_state *)own)->ledger, calls,
			       account->options.slowest)
		       ? TRF_OK
		       : trf_no_memory(error);
}

static void release(void *own)
{
	struct thread_state *state = own;

	trf_ledger_free(&state->ledger);
	free(state->stack.items);
}

static int by_id_or_sum(const void *left, const void *right)
{
	const struct trf_function_tally *a = left, *b = right;
	int names = strcmp(a->function.name, b->function.name);

	if (a->function.xray_id != b->function.xray_id)
		return TRF_ORDER(a->function.xray_id, b->function.xray_id);
	if (a->sum != b->sum)
		return TRF_ORDER(b->sum, a->sum);
	return names ? names : strcmp(a->function.image, b->function.image);
}

static struct trf_account_row make_row(struct trf_function_tally *tally)
{
	struct trf_durations *durations = &tally->durations;
	uint64_t count = tally->count;

	return (struct trf_account_row){
		.function = tally->function,
		.count = count,
		.min = trf_durations_at(durations, 0),
		.median = trf_durations_at(durations, count / 2),
		.p90 = trf_durations_at(durations, count * 9 / 10),
		.p99 = trf_durations_at(durations, count * 99 / 100),
		.max = trf_durations_at(durations, count - 1),
		.sum = tally->sum,
		.self = tally->self,
	};
}

static void list_slowest(struct trf_account *account)
{
	const struct trf_ledger *ledger = &account->ledger;

	for (size_t i = 0; i < ledger->slowest.count; i++) {
		const struct trf_slow_call *slow = &ledger->slowest.items[i];
		struct trf_timed_call *call = &account->slowest[i];

		*call = slow->timed;
		call->row = ledger->index.items[call->row];
		if (!slow->entry.kept)
			continue;
		account->values[i] = trf_values_between(slow->entry, slow->exit);
		account->values[i].name = account->rows[call->row].function.name;
		call->values = &account->values[i];
	}
}

static enum trf_status finish(struct trf_account *account, struct trf_error *error)
{
	struct trf_ledger *ledger = &account->ledger;

	account->rows = calloc(ledger->all.count + 1, sizeof(*account->rows));
	account->slowest = calloc(ledger->slowest.count + 1, sizeof(*account->slowest));
	account->values = calloc(ledger->slowest.count + 1, sizeof(*account->values));
	if (!account->rows || !account->slowest || !account->values ||
	    (account->options.inlines && !trf_ledger_merge_copies(ledger)))
		return trf_no_memory(error);
	TRF_EACH(tally, &ledger->all) {
		tally->count = trf_durations_count(&tally->durations);
		tally->sum = trf_durations_sum(&tally->durations);
	}
	TRF_SORT(&ledger->all, by_id_or_sum);
	for (size_t row = 0; row < ledger->all.count; row++) {
		struct trf_function_tally *tally = &ledger->all.items[row];

		if (tally->sum > UINT64_MAX)
			return trf_fail(error, TRF_ERROR_INPUT, "the sum for %s passes 2^64 ticks",
					tally->function.name);
		account->rows[row] = make_row(tally);
		ledger->index.items[tally->number] = row;
	}
	list_slowest(account);
	account->result = (struct trf_account_result){
		account->result.clock,	 account->rows,
		account->slowest,	 ledger->all.count,
		ledger->slowest.count,	 ledger->incomplete_calls,
		ledger->calls_over_gaps, .suspensions = ledger->suspensions};
	return TRF_OK;
}

static bool has_met_function(const struct trf_account *account)
{
	return account->ledger.incomplete_calls || account->ledger.all.count;
}

static enum trf_status build(struct trf_account *account, struct trf_trace *trace,
			     const struct trf_account_options *given,
			     const struct trf_carrier *carrier, struct trf_error *error)
{
	const struct trf_account_options *options = &account->options;

	TRF_TAKE_OPTIONS(&account->options, given, error);
	if (options->filter.has_cpu)
		return trf_fail(error, TRF_ERROR_ARGUMENT,
				"a call can move between CPUs, so an account cannot be of one");

	if (!account->has_bars)
		trf_modules_expect_lines(&trace->modules);

	struct trf_calls_pass pass = {
		.trace = trace,
		.filter = &options->filter,
		.options = {.inlines = options->inlines,
			    .sources = !account->has_bars,
			    .untimed = options->untimed,
			    .monitor = options->monitor},
		.sieve = options->recursive_only ? NULL
						 : &(struct trf_sieve){.below_ticks = UINT64_MAX},
		/* Of equally slow calls the first is kept, so their starts must be known. */
		.sifts_early = !options->untimed || (!options->slowest && !account->has_bars),
		.context = account,
		.state_size = sizeof(struct thread_state),
		.take = take,
		.sift = account->has_bars ? sift_with_bars : sift,
		.join = join,
		.release = release,
	};
	TRF_TRY(trf_wanted_init(&account->function, options->function, &trace->modules, error));
	TRF_TRY(carrier ? carrier->run(carrier->context, &pass, error)
			: trf_calls_pass_run(&pass, error));
	TRF_TRY(trf_calls_pass_clock(&pass, &account->result.clock, error));
	if (options->function && !has_met_function(account) &&
	    !trf_report_no_function(trace, options->monitor, options->function))
		return trf_no_memory(error);
	return finish(account, error);
}

static enum trf_status create(struct trf_trace *trace, const struct trf_account_options *options,
			      bool has_bars, const struct trf_carrier *carrier,
			      struct trf_account **out, struct trf_error *error)
{
	struct trf_account *account = calloc(1, sizeof(*account));

	*out = NULL;
	if (!account)
		return trf_no_memory(error);
	account->has_bars = has_bars;

	enum trf_status status = build(account, trace, options, carrier, error);
	if (status == TRF_OK)
		*out = account;
	else
		trf_account_free(account);
	return status;
}

enum trf_status trf_account_from_trace(struct trf_trace *trace,
				       const struct trf_account_options *options,
				       struct trf_account **out, struct trf_error *error)
{
	TRF_REQUIRE(out, error);
	*out = NULL;
	TRF_REQUIRE(trace, error);
	return create(trace, options, false, NULL, out, error);
}

enum trf_status trf_account_with_bars(struct trf_trace *trace,
				      const struct trf_account_options *options,
				      const struct trf_carrier *carrier, struct trf_account **out,
				      struct trf_error *error)
{
	return create(trace, options, true, carrier, out, error);
}

const struct trf_bars *trf_account_bars(const struct trf_account *account, size_t row)
{
	return &account->ledger.all.items[row].bars;
}

void trf_account_free(struct trf_account *account)
{
	if (!account)
		return;
	trf_ledger_free(&account->ledger);
	trf_wanted_free(&account->function);
	free(account->rows);
	free(account->slowest);
	free(account->values);
	free(account);
}

const struct trf_account_result *trf_account_result(const struct trf_account *account)
{
	return account ? &account->result : NULL;
}

uint64_t trf_account_count_below(const struct trf_account *account, size_t row, uint64_t ticks)
{
	return account && row < account->result.row_count
		       ? trf_durations_below(&account->ledger.all.items[row].durations, ticks)
		       : 0;
}
