#include "trace/digest.h"

enum { SLOT_BITS = 16, SLOTS = 1 << SLOT_BITS, MAX_NODES = SLOTS / 3 };

/* A node is known by its slot, so finding a callee's waits for no load. */
struct slot {
	uint64_t key;
	uint64_t cost;
};

struct trf_digester {
	const struct trf_owner *owners;
	bool timed;
	struct trf_piece_frame *top; /* NULL while no code is running. */
	uint64_t cost;
	bool is_stopped;
	struct trf_transfer stop; /* Held back, since the code mostly goes on where it stopped. */

	uint32_t node_count;
	uint32_t order[MAX_NODES + 2];
	struct trf_piece_frame stack[MAX_NODES + 4]; /* The first is the base. */
	uint16_t numbers[SLOTS];
	struct slot slots[SLOTS];
};

static const struct rule {
	int32_t frame_bytes;
	uint32_t checks_link, checks_target, is_rare; /* All ones, or none. */
} rules[TRF_MOVES] = {
	[TRF_MOVE_CALL] = {.frame_bytes = sizeof(struct trf_piece_frame)},
	[TRF_MOVE_INDIRECT_CALL] = {.frame_bytes = sizeof(struct trf_piece_frame)},
	[TRF_MOVE_FAR_CALL] = {.frame_bytes = sizeof(struct trf_piece_frame)},
	[TRF_MOVE_INDIRECT_JUMP] = {.checks_target = UINT32_MAX},
	[TRF_MOVE_COMPRESSED_RETURN] = {-(int)sizeof(struct trf_piece_frame), UINT32_MAX, 0, 0},
	[TRF_MOVE_RETURN] = {-(int)sizeof(struct trf_piece_frame), UINT32_MAX, 0, 0},
	[TRF_MOVE_FAR_RETURN] = {-(int)sizeof(struct trf_piece_frame), UINT32_MAX, 0, 0},
	[TRF_MOVE_INTERRUPT] = {.is_rare = UINT32_MAX},
	[TRF_MOVE_STOP] = {.is_rare = UINT32_MAX},
	[TRF_MOVE_START] = {.is_rare = UINT32_MAX},
	[TRF_MOVE_GAP] = {.is_rare = UINT32_MAX},
};

struct trf_digester *trf_digester_create(const struct trf_owner *owners, bool timed)
{
	struct trf_digester *digester = calloc(1, sizeof(*digester));

	if (digester) {
		digester->owners = owners;
		digester->timed = timed;
		digester->stack[0].node = SLOTS;
	}
	return digester;
}

void trf_digest_free(struct trf_digest *digest)
{
	free(digest->pieces.items);
	free(digest->nodes.items);
	free(digest->frames.items);
}

static inline uint64_t key_of(uint32_t parent, uint32_t scope)
{
	return trf_pair(parent + 1, scope);
}

static inline uint32_t home_of(uint64_t key)
{
	return trf_hash(key) >> (64 - SLOT_BITS);
}

static uint32_t find_node(struct trf_digester *digester, uint64_t key)
{
	uint32_t at = home_of(key);

	while (digester->slots[at].key && digester->slots[at].key != key)
		at = (at + 1) % SLOTS;
	if (!digester->slots[at].key) {
		digester->slots[at].key = key;
		digester->numbers[at] = digester->node_count;
		digester->order[digester->node_count++] = at;
	}
	return at;
}

static void enter(struct trf_digester *digester, uint32_t run)
{
	digester->top->run = run;
	digester->top->node =
		find_node(digester, key_of(digester->top[-1].node, digester->owners[run].scope));
}

static bool end_piece(struct trf_digester *digester, struct trf_digest *digest,
		      struct trf_transfer ending)
{
	struct trf_piece piece = {digester->node_count,
				  digester->top ? digester->top - digester->stack : 0, ending};

	if (!TRF_PUSH(&digest->pieces, piece) ||
	    !TRF_RESERVE(&digest->nodes, digest->nodes.count + piece.node_count) ||
	    !TRF_RESERVE(&digest->frames, digest->frames.count + piece.frame_count))
		return false;
	for (uint32_t i = 0; i < piece.node_count; i++) {
		struct slot *slot = &digester->slots[digester->order[i]];
		uint32_t parent = (slot->key >> 32) - 1;

		digest->nodes.items[digest->nodes.count++] = (struct trf_piece_node){
			parent == SLOTS ? TRF_PIECE_BASE : digester->numbers[parent], slot->key,
			slot->cost};
		*slot = (struct slot){0};
	}
	for (uint32_t i = 1; i <= piece.frame_count; i++) {
		struct trf_piece_frame frame = digester->stack[i];

		frame.node = digester->numbers[frame.node];
		digest->frames.items[digest->frames.count++] = frame;
	}
	digester->node_count = 0;
	digester->top = NULL;
	return true;
}

static bool restart(struct trf_digester *digester, struct trf_digest *digest,
		    struct trf_transfer ending)
{
	if (!end_piece(digester, digest, ending))
		return false;
	if (trf_step_move(ending.how) != TRF_MOVE_GAP) {
		digester->top = &digester->stack[1];
		digester->top->link = TRF_NO_RUN;
		enter(digester, ending.target);
	}
	return true;
}

bool trf_digest_end(struct trf_digester *digester, struct trf_digest *digest)
{
	bool was_stopped = digester->is_stopped;

	digester->is_stopped = false;
	return !was_stopped || end_piece(digester, digest, digester->stop);
}

/* Nonzero unless the transfer needs no frame but the top one. */
static inline uint32_t is_hard(const struct rule *rule, const struct trf_piece_frame *top,
			       struct trf_owner from, struct trf_owner to, uint32_t target)
{
	return rule->is_rare | ((top->link ^ target) & rule->checks_link) |
	       ((from.function ^ to.function) & rule->checks_target & (to.is_entry - 1U));
}

static bool take_carefully(struct trf_digester *digester, struct trf_digest *digest,
			   struct trf_transfer transfer)
{
	enum trf_move move = trf_step_move(transfer.how);
	const struct rule *rule = &rules[move];
	uint64_t spent = transfer.cost - TRF_MIN(digester->cost, transfer.cost);

	digester->cost = transfer.cost;
	if (digester->is_stopped && move == TRF_MOVE_START &&
	    transfer.target == digester->stop.target && digester->node_count < MAX_NODES) {
		digester->is_stopped = false;
		if (digester->timed && spent)
			digester->slots[find_node(digester, key_of(digester->top->node,
								   TRF_FUNCTION_UNTRACED))]
				.cost += spent;
		return true;
	}
	if (digester->is_stopped || !digester->top)
		return trf_digest_end(digester, digest) && restart(digester, digest, transfer);

	digester->slots[digester->top->node].cost += spent;
	if (move == TRF_MOVE_STOP) {
		digester->is_stopped = true;
		digester->stop = transfer;
		return true;
	}

	struct trf_owner from = digester->owners[digester->top->run];
	struct trf_owner to = digester->owners[transfer.target];
	bool leaves = rule->frame_bytes < 0 || (!rule->frame_bytes && from.function != to.function);
	if (is_hard(rule, digester->top, from, to, transfer.target) ||
	    (leaves && from.role >= TRF_ROLE_SETS_JUMP))
		return restart(digester, digest, transfer);

	digester->top[1].link = trf_step_link(transfer.how);
	digester->top += rule->frame_bytes / (int)sizeof(struct trf_piece_frame);
	enter(digester, transfer.target);
	transfer.how = TRF_MOVE_ON;
	return digester->node_count < MAX_NODES || restart(digester, digest, transfer);
}

/* The same as take_carefully(), for plain transfers. Returns the first that it does not take. */
static const struct trf_transfer *take_plain(struct trf_digester *digester,
					     const struct trf_transfer *transfer,
					     const struct trf_transfer *end)
{
	const struct trf_owner *owners = digester->owners;
	struct slot *slots = digester->slots;
	struct trf_piece_frame *top = digester->top;
	struct trf_owner from = owners[top->run];
	uint64_t cost = digester->cost;
	uint32_t node = top->node;

	for (; transfer < end; transfer++) {
		const struct rule *rule = &rules[trf_step_move(transfer->how)];
		struct trf_owner to = owners[transfer->target];

		if (__builtin_expect(is_hard(rule, top, from, to, transfer->target) ||
					     from.role >= TRF_ROLE_SETS_JUMP,
				     0))
			break;

		struct trf_piece_frame *next =
			(struct trf_piece_frame *)((char *)top + rule->frame_bytes);
		uint64_t key = key_of(next[-1].node, to.scope);
		uint32_t child = home_of(key);
		if (__builtin_expect(slots[child].key != key, 0)) {
			if (digester->node_count + 1 >= MAX_NODES)
				break;
			child = find_node(digester, key);
		}
		slots[node].cost += transfer->cost - cost;
		cost = transfer->cost;
		top[1].link = trf_step_link(transfer->how);
		top = next;
		top->run = transfer->target;
		top->node = node = child;
		from = to;
	}
	digester->top = top;
	digester->cost = cost;
	return transfer;
}

bool trf_digest_add(struct trf_digester *digester, struct trf_digest *digest,
		    const struct trf_transfer *transfers, size_t count)
{
	for (const struct trf_transfer *end = transfers + count; transfers < end; transfers++) {
		if (digester->top && !digester->is_stopped)
			transfers = take_plain(digester, transfers, end);
		if (transfers == end)
			break;
		if (!take_carefully(digester, digest, *transfers))
			return false;
	}
	return true;
}
