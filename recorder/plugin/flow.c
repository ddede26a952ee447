/*
 * A thread's packets. QEMU reports the start of each block; how the block before it ended follows
 * from the two addresses, and after a signal from the context that the handler is given.
 */
#include "plugin.h"

#include "base/vector.h"
#include "encoder.h"

#include <ucontext.h>

#define HOT static inline __attribute__((always_inline))
#define COLD static __attribute__((noinline))
#define RARELY(condition) __builtin_expect(condition, false)

enum { RETURN_STACK = 64, GRANT_BYTES = 4096 };

struct flow {
	const struct block *running; /* NULL while tracing is off. */
	struct encoder encoder;
	struct slot *slot;
	const struct qemu_registers *registers;
	uint64_t attention_at;	    /* The least of the positions below, and the slot's end. */
	int64_t sync_at, grant_end; /* Like encoder.used, they count from the last drain. */
	unsigned code_version;
	unsigned depth, top, max_depth;
	bool has_stopped;
	uint64_t returns[RETURN_STACK];
};

static __thread struct flow flow __attribute__((tls_model("initial-exec")));
static const struct qemu_registers no_registers;

HOT void publish(uint64_t ip)
{
	atomic_signal_fence(memory_order_release);
	flow.slot->progress = encoder_progress(&flow.encoder, ip);
}

HOT bool is_inside(const struct block *block, uint64_t ip)
{
	return ip - block->first < block->next - block->first;
}

HOT bool is_direct(const struct block *block)
{
	return block->flow == TRF_X86_PLAIN || block->flow == TRF_X86_CONDITIONAL ||
	       block->flow == TRF_X86_JUMP || block->flow == TRF_X86_CALL;
}

HOT void count_whole(const struct block *block)
{
	flow.slot->instructions += block->count;
	flow.slot->hash = flow.slot->hash * block->hash_scale + block->hash;
}

static void count_before(const struct block *block, uint64_t end)
{
	uint64_t ip = block->first;

	for (unsigned i = 0; process.session->counts && ip < end; ip += block->sizes[i++]) {
		flow.slot->instructions++;
		flow.slot->hash = flow.slot->hash * HASH_PRIME + ip;
	}
}

static void interrupt(uint64_t ip)
{
	encode_interrupt(&flow.encoder, ip);
	flow.running = NULL;
}

static void enter_kernel(void)
{
	count_before(flow.running, flow.running->next);
	encode_time(&flow.encoder);
	encode_disable(&flow.encoder);
	flow.running = NULL;
}

HOT void push_return(uint64_t ip)
{
	flow.returns[flow.top++ % RETURN_STACK] = ip;
	flow.depth += flow.depth < flow.max_depth;
}

HOT bool pop_return(uint64_t ip)
{
	if (!flow.depth)
		return false;
	flow.depth--;
	return flow.returns[--flow.top % RETURN_STACK] == ip;
}

/* Writes the packets for going from the end of @p from to @p ip. False if it cannot go there. */
HOT bool follow(const struct block *from, uint64_t ip)
{
	if (__builtin_expect(from->flow == TRF_X86_CONDITIONAL, true)) {
		/* One test, not two, or the host would mispredict the program's branch again. */
		bool is_taken = ip == from->target;

		if (RARELY(is_taken + (ip == from->next) == 0))
			return false;
		encode_branch(&flow.encoder, is_taken);
		return true;
	}
	switch (from->flow) {
	case TRF_X86_JUMP:
		return ip == from->target;
	case TRF_X86_CALL:
		if (ip == from->target && ip != from->next) /* A call of length 0 pushes nothing. */
			push_return(from->link);
		return ip == from->target;
	case TRF_X86_RETURN:
		if (pop_return(ip))
			encode_branch(&flow.encoder, true);
		else
			encode_ip(&flow.encoder, PACKET_TIP, ip);
		return true;
	case TRF_X86_INDIRECT_CALL:
		push_return(from->link);
		/* fall through */
	case TRF_X86_INDIRECT_JUMP:
	case TRF_X86_JUMP_ABSOLUTE:
	case TRF_X86_FAR_JUMP:
	case TRF_X86_FAR_RETURN:
		encode_ip(&flow.encoder, PACKET_TIP, ip);
		return true;
	case TRF_X86_FAR_CALL:
		return false;
	default:
		return ip == from->next;
	}
}

static bool is_fault(int signal)
{
	return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE;
}

/* Turns tracing off for a signal that came before the instruction at @p ip. */
static void take_signal(int signal, uint64_t ip)
{
	const struct block *block = flow.running;
	const struct encoder before = flow.encoder;
	bool has_faulted = is_fault(signal) && is_inside(block, ip);

	if (!has_faulted && follow(block, ip)) {
		if (!ip && !is_direct(block)) {
			flow.encoder = before; /* perf takes a FUP of 0 for an error. */
			enter_kernel();
			return;
		}
		count_before(block, block->next);
		interrupt(ip);
	} else if (block->flow == TRF_X86_FAR_CALL && !is_inside(block, ip)) {
		enter_kernel();
	} else {
		ip = is_inside(block, ip) ? ip : block->first;
		count_before(block, ip);
		interrupt(ip);
	}
}

/* A handler starts with the signal in %rdi, and in %rdx the context, above its return address. */
static bool starts_handler(uint64_t ip, uint64_t rdi, uint64_t rdx, uint64_t rsp)
{
	return rdx == rsp + 8 && rdi < NSIG && process.signal_handlers[rdi] == ip;
}

static void enter_handler(void)
{
	int signal = flow.registers->rdi;
	const greg_t *saved = ((ucontext_t *)guest_memory(flow.registers->rdx))->uc_mcontext.gregs;

	/* Signals that come together interrupt each other's handlers before those have begun. */
	while (!is_inside(flow.running, saved[REG_RIP]) &&
	       starts_handler(saved[REG_RIP], saved[REG_RDI], saved[REG_RDX], saved[REG_RSP])) {
		signal = saved[REG_RDI];
		saved = ((ucontext_t *)guest_memory(saved[REG_RDX]))->uc_mcontext.gregs;
	}
	take_signal(signal, saved[REG_RIP]);
}

/* Ends the running block when the way to @p to may be other than its last instruction. */
COLD void leave_with_care(const struct block *to)
{
	const struct block *from = flow.running;
	const struct qemu_registers *registers = flow.registers;
	/*
	 * QEMU runs an instruction again, alone: for a rep prefix, or if it wrote to its own page.
	 */
	bool may_repeat = is_inside(from, to->first);
	bool is_alone = to->count == 1 && to != from && to->first != from->target;

	if (starts_handler(to->first, registers->rdi, registers->rdx, registers->rsp))
		enter_handler();
	else if (!(may_repeat && is_alone) && follow(from, to->first))
		count_before(from, from->next);
	else if (may_repeat)
		count_before(from, to->first);
	else
		take_signal(0, from->next);
}

static void stop(uint64_t ip)
{
	if (flow.running)
		interrupt(ip);
	if (flow.slot)
		publish(0);
	flow.has_stopped = true;
}

/* Takes bytes from the session's budget, so that the file stays within its limit. */
static bool extend_grant(void)
{
	struct session *session = process.session;
	long long left = session->budget, taken;

	do {
		taken = TRF_MIN(left, GRANT_BYTES);
		if (taken < 2 * SLOT_MARGIN) {
			session->hit_limit = true;
			return false;
		}
	} while (!atomic_compare_exchange_weak(&session->budget, &left, left - taken));
	flow.grant_end += taken;
	flow.slot->unspent += taken;
	return true;
}

static bool drain(uint64_t ip)
{
	publish(flow.running ? ip : 0);
	flow.sync_at -= flow.encoder.used;
	flow.grant_end -= flow.encoder.used;
	flow.encoder.used = 0;
	if (channel_request(REQUEST_DRAIN))
		return true;
	flow.slot = NULL; /* The collector may still be reading it. */
	flow.running = NULL;
	return false;
}

static bool start(const struct block *block, const struct qemu_registers *registers)
{
	flow.slot = channel_slot();
	if (!flow.slot)
		return false;
	flow.encoder = (struct encoder){flow.slot->packets, .branch_bits = NO_BRANCH_BITS};
	flow.max_depth = process.session->compresses_returns ? RETURN_STACK : 0;
	flow.grant_end = -SLOT_MARGIN;
	flow.registers = registers;
	/* A thread can start in a signal handler, but %rip is then the handler's too. */
	if (!is_readable(registers) || !is_readable(&registers->rip) ||
	    registers->rip != block->first) {
		flow.registers = &no_registers;
		process.session->lacks_registers = true;
	}
	return true;
}

static bool has_room(uint64_t ip)
{
	if (!channel_slot() || flow.slot->instructions >= process.session->instruction_limit)
		return false;
	if ((int64_t)flow.encoder.used >= flow.grant_end && !extend_grant())
		return false;
	return flow.encoder.used < SLOT_BYTES - SLOT_MARGIN || drain(ip);
}

/* All that is rare at the start of a block. @p rbp is as translated code left it. */
COLD void attend(const struct block *block, const void *rbp)
{
	struct encoder *encoder = &flow.encoder;

	if ((!flow.slot && !start(block, rbp)) || !has_room(block->first)) {
		stop(block->first);
		return;
	}
	/* A decoder looks at the mappings again when tracing comes back on. */
	if (flow.running && (flow.code_version != process.code_version || !block->count))
		interrupt(block->first);
	flow.code_version = process.code_version;
	flow.slot->active_at = session_clock();
	if ((int64_t)encoder->used >= flow.sync_at) {
		flow.sync_at = encoder->used + process.session->psb_period;
		flow.depth = 0;
		encode_sync(encoder, flow.running ? block->first : 0);
	}
	if (!flow.running && block->count) {
		encode_time(encoder);
		encode_64_bit_mode(encoder);
		encode_ip(encoder, PACKET_PGE, block->first);
	}
	flow.attention_at =
		TRF_MIN(TRF_MIN(flow.sync_at, flow.grant_end), SLOT_BYTES - SLOT_MARGIN);
	flow.running = block->count ? block : NULL;
	publish(block->count ? block->first : 0);
}

/* A direct branch shows a signal or a repeat by its wrong target; an indirect one does not. */
HOT bool is_ordinary(const struct block *from, uint64_t ip)
{
	return is_direct(from) ||
	       (flow.registers->rdx != flow.registers->rsp + 8 && !is_inside(from, ip));
}

HOT void run_block(const struct block *block, bool counts, void *const *frame)
{
	const struct block *from = flow.running;

	if (RARELY(!from)) {
		if (!flow.has_stopped)
			attend(block, *frame);
		return;
	}
	if (RARELY(!is_ordinary(from, block->first) || !follow(from, block->first)))
		leave_with_care(block);
	else if (counts)
		count_whole(from);

	if (RARELY(flow.encoder.used >= flow.attention_at || !flow.running || !block->count ||
		   flow.code_version != process.code_version ||
		   (counts && flow.slot->instructions >= process.session->instruction_limit))) {
		attend(block, &no_registers);
		return;
	}
	flow.running = block;
	publish(block->first);
}

void flow_on_block(unsigned cpu, void *block)
{
	(void)cpu;
	run_block(block, false, __builtin_frame_address(0));
}

void flow_on_counted_block(unsigned cpu, void *block)
{
	(void)cpu;
	run_block(block, true, __builtin_frame_address(0));
}

void flow_on_syscall(void)
{
	if (flow.running) {
		enter_kernel();
		publish(0);
	}
}

void flow_on_fatal_signal(int signal)
{
	if (!flow.slot || flow.has_stopped || flow.registers == &no_registers)
		return;

	struct request *request = &flow.slot->request;
	request->signal = signal;
	request->address = flow.registers->rip;
	request->is_fault = flow.running && is_fault(signal);
	if (flow.running)
		take_signal(signal, request->address);
	encode_time(&flow.encoder);
	stop(0);
	channel_request(REQUEST_FATAL);
}

void flow_after_fork(void)
{
	flow = (struct flow){0};
}
