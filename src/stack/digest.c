#include "stack/digest.h"

#include "base/pages.h"
#include "stack/path_table.h"
#include "stack/plain.h"

/* A burst may add its nodes and frames to a piece that is nearly full. */
enum { MAX_NODES = TRF_LEAST_PATH_SLOTS / 3, BURST = 1024 };

struct frame {
	uint32_t run, link;
	uint32_t slot; /* Of its node, if costs are kept. */

	/*
	 * Else, nonzero once it has held a function other than the piece's first. Read only in the
	 * first frame.
	 */
	uint32_t has_strayed;
};

struct trf_digester {
	struct trf_path_table table; /* The nodes of the piece at hand. */
	const struct trf_owner *owners;
	enum trf_costs costs;
	uint32_t at;
	struct frame *top;	 /* NULL while no code is running. */
	uint32_t first_function; /* Of the piece at hand. */
	uint64_t cost;
	enum trf_seconds second_kind;
	const uint64_t *instructions; /* By transfer. */
	uint64_t ran;		      /* The instructions so far. */
	bool is_stopped;
	bool follows_throw;	  /* The next transfer goes to a handler, however plain it looks. */
	struct trf_transfer stop; /* Held back, since the code mostly goes on where it stopped. */

	struct frame stack[MAX_NODES + BURST + 4]; /* The first stands for the unknown caller. */
	uint64_t seconds[TRF_LEAST_PATH_SLOTS];
};

void trf_digester_free(void *memory)
{
	struct trf_digester *digester = memory;

	if (digester)
		trf_path_table_free(&digester->table);
	trf_pages_release(digester, sizeof(*digester));
}

struct trf_digester *trf_digester_create(const struct trf_owner *owners, enum trf_costs costs)
{
	struct trf_digester *digester = trf_pages_reserve(sizeof(*digester));

	if (!digester || !trf_path_table_reserve(&digester->table, 1)) {
		trf_digester_free(digester);
		return NULL;
	}
	digester->owners = owners;
	digester->costs = costs;
	digester->stack[0].slot = trf_path_table_root(&digester->table);
	return digester;
}

void trf_digester_keep_seconds(struct trf_digester *digester, enum trf_seconds seconds,
			       const uint64_t *instructions)
{
	digester->second_kind = seconds;
	digester->instructions = instructions;
}

void trf_digest_free(struct trf_digest *digest)
{
	free(digest->seconds.items);
	free(digest->pieces.items);
	free(digest->nodes.items);
	free(digest->frames.items);
}

/* Makes @p run the place of frame @p top. Returns the slot to charge from now on. */
static inline uint32_t enter(const struct trf_digester *digester, struct trf_path_table *table,
			     struct frame *top, uint32_t run, const struct trf_owner *owner,
			     bool has_costs)
{
	uint32_t difference = owner->function ^ digester->first_function;

	top->run = run;
	if (has_costs)
		return top->slot = trf_path_table_find(table, top[-1].slot, owner->scope);
	top->has_strayed |= difference;
	return 0;
}

/* The table has just been emptied of @p count nodes, and still has their slots and numbers. */
static bool move_seconds(struct trf_digester *digester, struct trf_digest *digest, uint32_t count)
{
	if (!TRF_RESERVE(&digest->seconds, digest->nodes.count))
		return false;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t at = digester->table.order[i];

		digest->seconds.items[digest->seconds.count + digester->table.numbers[at]] =
			digester->seconds[at];
		digester->seconds[at] = 0;
	}
	digest->seconds.count = digest->nodes.count;
	return true;
}

static bool end_piece(struct trf_digester *digester, struct trf_digest *digest,
		      struct trf_transfer ending)
{
	const struct frame *top = digester->top;
	struct trf_piece piece = {digester->table.count,
				  top ? top - digester->stack : 0,
				  digester->at,
				  top && digester->owners[top->run].role == TRF_ROLE_SWITCHES,
				  top && digester->stack[1].has_strayed,
				  ending};

	if (!TRF_PUSH(&digest->pieces, piece) ||
	    !TRF_RESERVE(&digest->nodes, digest->nodes.count + piece.node_count) ||
	    !TRF_RESERVE(&digest->frames, digest->frames.count + piece.frame_count))
		return false;
	if (piece.node_count)
		trf_path_table_empty(&digester->table, digest->nodes.items + digest->nodes.count);
	digest->nodes.count += piece.node_count;
	if (digester->second_kind && !move_seconds(digester, digest, piece.node_count))
		return false;
	for (uint32_t i = 1; i <= piece.frame_count; i++)
		digest->frames.items[digest->frames.count++] =
			(struct trf_piece_frame){digester->stack[i].run, digester->stack[i].link};
	digester->top = NULL;
	return true;
}

/* Ends the piece, and begins the next at the target of @p ending. */
static bool restart(struct trf_digester *digester, struct trf_digest *digest,
		    struct trf_transfer ending)
{
	if (!end_piece(digester, digest, ending))
		return false;
	if (trf_how_move(ending.how) != TRF_MOVE_GAP) {
		digester->top = &digester->stack[1];
		*digester->top = (struct frame){.link = TRF_NO_RUN};
		digester->first_function = digester->owners[ending.target].function;
		enter(digester, &digester->table, digester->top, ending.target,
		      &digester->owners[ending.target], digester->costs);
	}
	return true;
}

bool trf_digest_end(struct trf_digester *digester, struct trf_digest *digest)
{
	bool was_stopped = digester->is_stopped;

	digester->is_stopped = digester->follows_throw = false;
	return !was_stopped || end_piece(digester, digest, digester->stop);
}

static bool has_room(const struct trf_digester *digester)
{
	return digester->table.count < MAX_NODES && digester->top < digester->stack + MAX_NODES;
}

/* How many instructions have run since the last transfer, if those are the second cost. */
static uint64_t take_instructions(struct trf_digester *digester)
{
	uint64_t before = digester->ran;

	if (digester->second_kind == TRF_SECONDS_INSTRUCTIONS)
		digester->ran = digester->instructions[digester->at];
	return digester->ran - TRF_MIN(before, digester->ran);
}

/* Takes any transfer, and ends the piece unless it is plain. */
static bool take_carefully(struct trf_digester *digester, struct trf_digest *digest,
			   struct trf_transfer transfer)
{
	enum trf_move move = trf_how_move(transfer.how);
	struct frame *top = digester->top;
	uint64_t spent = transfer.cost - TRF_MIN(digester->cost, transfer.cost);
	uint64_t ran = take_instructions(digester);

	digester->cost = transfer.cost;
	if (top && digester->is_stopped && move == TRF_MOVE_START &&
	    transfer.target == digester->stop.target && has_room(digester)) {
		digester->is_stopped = false;
		if (digester->costs == TRF_COSTS_TIME && spent)
			digester->table
				.slots[trf_path_table_find(&digester->table, top->slot,
							   TRF_FUNCTION_UNTRACED)]
				.cost += spent;
		return true;
	}
	if (digester->is_stopped || !top)
		return trf_digest_end(digester, digest) && restart(digester, digest, transfer);

	digester->table.slots[top->slot].cost += spent;
	if (ran)
		digester->seconds[top->slot] += ran;
	if (move == TRF_MOVE_STOP) {
		digester->is_stopped = true;
		digester->stop = transfer;
		return true;
	}

	const struct trf_owner *from = &digester->owners[top->run];
	const struct trf_owner *to = &digester->owners[transfer.target];
	int depth = TRF_MOVE_DEPTH(move);
	bool leaves =
		depth > 0 ? from->role == TRF_ROLE_PARKS : depth || from->function != to->function;
	bool is_caught = digester->follows_throw;

	digester->follows_throw = leaves && from->role == TRF_ROLE_THROWS;
	if (is_caught || !trf_is_plain(transfer, top->link, from->function, to) ||
	    (leaves && from->role >= TRF_ROLE_SETS_JUMP))
		return restart(digester, digest, transfer);

	digester->top = TRF_PLAIN_FOLLOW(top, transfer.how);

	uint32_t old_slot = digester->top->slot;
	uint32_t slot = enter(digester, &digester->table, digester->top, transfer.target, to,
			      digester->costs);
	if (digester->second_kind == TRF_SECONDS_CALLS)
		digester->seconds[slot] += depth > 0 || slot != old_slot;
	transfer.how = TRF_MOVE_ON;
	return has_room(digester) || restart(digester, digest, transfer);
}

/*
 * Takes transfers for as long as they are plain and enter no function with a role that
 * take_carefully() must watch. Returns how many it took.
 */
static inline __attribute__((always_inline)) size_t take_plain(struct trf_digester *digester,
							       const struct trf_transfer *transfers,
							       size_t count, bool has_costs,
							       enum trf_seconds seconds)
{
	const uint64_t *instructions =
		seconds == TRF_SECONDS_INSTRUCTIONS ? digester->instructions + digester->at : NULL;
	const struct trf_transfer *transfer = transfers, *end = transfers + count;
	const struct trf_owner *owners = digester->owners;
	struct trf_path_table table = digester->table;
	struct frame *top = digester->top;
	uint32_t from = owners[top->run].function, slot = top->slot;
	uint64_t cost = digester->cost, ran = digester->ran;

	table.mask = TRF_LEAST_PATH_SLOTS - 1; /* As it is already, but a constant is quicker. */
	for (; transfer < end; transfer++) {
		struct trf_transfer next = *transfer;
		const struct trf_owner *to = &owners[next.target];

		if (__builtin_expect(!trf_is_plain(next, top->link, from, to) ||
					     to->role >= TRF_ROLE_SETS_JUMP,
				     0))
			break;
		if (has_costs) {
			table.slots[slot].cost += next.cost - cost;
			cost = next.cost;
		}
		if (seconds == TRF_SECONDS_INSTRUCTIONS) {
			digester->seconds[slot] += *instructions - ran;
			ran = *instructions++;
		}
		from = to->function;
		top = TRF_PLAIN_FOLLOW(top, next.how);

		uint32_t old_slot = top->slot;
		slot = enter(digester, &table, top, next.target, to, has_costs);
		if (seconds == TRF_SECONDS_CALLS)
			digester->seconds[slot] +=
				(trf_plain_rule(next.how)->depth > 0) | (slot != old_slot);
	}
	digester->table.count = table.count;
	digester->ran = ran;
	digester->top = top;
	digester->cost = cost;
	return transfer - transfers;
}

/* On its own, so that the loops have all the registers. */
__attribute__((noinline)) static size_t
take_burst(struct trf_digester *digester, const struct trf_transfer *transfers, size_t count)
{
	if (digester->second_kind == TRF_SECONDS_INSTRUCTIONS)
		return take_plain(digester, transfers, count, true, TRF_SECONDS_INSTRUCTIONS);
	if (digester->second_kind == TRF_SECONDS_CALLS)
		return take_plain(digester, transfers, count, true, TRF_SECONDS_CALLS);
	return digester->costs ? take_plain(digester, transfers, count, true, TRF_SECONDS_NONE)
			       : take_plain(digester, transfers, count, false, TRF_SECONDS_NONE);
}

bool trf_digest_add(struct trf_digester *digester, struct trf_digest *digest,
		    const struct trf_transfer *transfers, size_t count)
{
	for (size_t done = 0, taken; done < count; done += taken) {
		bool is_plain = digester->top && !digester->is_stopped &&
				!digester->follows_throw && has_room(digester) &&
				digester->owners[digester->top->run].role < TRF_ROLE_SETS_JUMP;

		digester->at = done;
		taken = is_plain ? take_burst(digester, transfers + done,
					      TRF_MIN(count - done, BURST))
				 : 0;
		if (!taken && !take_carefully(digester, digest, transfers[done + taken++]))
			return false;
	}
	return true;
}
