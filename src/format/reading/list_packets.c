/* Intel PT packets as raw records. Their names are those of libipt's ptdump. */
#include "format/reading/lister.h"
#include "source/pt/source.h"

#include <stdio.h>

enum { LONGEST_PACKET = 16 };

/* The names of a packet, and of its payload and its extra where they are shown as they are. */
static const struct {
	const char *type, *payload, *extra;
} names[] = {
	[TRF_PT_BAD] = {"bad", "byte", NULL},
	[TRF_PT_CUT] = {"cut", NULL, NULL},
	[TRF_PT_PAD] = {"pad", NULL, NULL},
	[TRF_PT_TNT] = {"tnt", NULL, NULL},
	[TRF_PT_TIP] = {"tip", NULL, NULL},
	[TRF_PT_TIP_PGE] = {"tip.pge", NULL, NULL},
	[TRF_PT_TIP_PGD] = {"tip.pgd", NULL, NULL},
	[TRF_PT_FUP] = {"fup", NULL, NULL},
	[TRF_PT_MODE_EXEC] = {"mode.exec", "bits", NULL},
	[TRF_PT_MODE_TSX] = {"mode.tsx", "bits", NULL},
	[TRF_PT_TSC] = {"tsc", "value", NULL},
	[TRF_PT_TMA] = {"tma", "ctc", "fastCounter"},
	[TRF_PT_MTC] = {"mtc", "ctc", NULL},
	[TRF_PT_CYC] = {"cyc", "cycles", NULL},
	[TRF_PT_CBR] = {"cbr", "ratio", NULL},
	[TRF_PT_PSB] = {"psb", NULL, NULL},
	[TRF_PT_PSBEND] = {"psbend", NULL, NULL},
	[TRF_PT_OVF] = {"ovf", NULL, NULL},
	[TRF_PT_STOP] = {"stop", NULL, NULL},
	[TRF_PT_PIP] = {"pip", NULL, NULL},
	[TRF_PT_VMCS] = {"vmcs", NULL, NULL},
	[TRF_PT_MNT] = {"mnt", "value", NULL},
	[TRF_PT_PTW] = {"ptw", "value", NULL},
	[TRF_PT_MWAIT] = {"mwait", "value", NULL},
	[TRF_PT_PWRE] = {"pwre", "value", NULL},
	[TRF_PT_EXSTOP] = {"exstop", NULL, NULL},
	[TRF_PT_PWRX] = {"pwrx", "value", NULL},
	[TRF_PT_BBP] = {"bbp", "value", NULL},
	[TRF_PT_BIP] = {"bip", "value", "id"},
	[TRF_PT_BEP] = {"bep", NULL, NULL},
	[TRF_PT_CFE] = {"cfe", "vector", "kind"},
	[TRF_PT_EVD] = {"evd", "value", "kind"},
	[TRF_PT_TRIG] = {"trig", "triggers", "instructions"},
	[TRF_PT_BAD_TMA] = {"tma.corrupt", "value", NULL},
};

struct scan {
	struct trf_lister *lister;
	const struct trf_trace *trace;
	const struct trf_pt_buffer *buffer;
	char owner[32];

	const struct trf_pt_part *part;
	const struct trf_file *file; /* The part's; NULL if it was compressed. */
	struct trf_pt_packet_state packets;
	struct trf_pt_clock clock;
	bool is_synced; /* A PSB came before, and no damage since. */
	char branches[65];
};

static void enter_part(struct scan *scan, const struct trf_pt_part *part)
{
	scan->part = part;
	scan->clock.reference_tsc = part->reference_tsc;
	scan->file = NULL;
	TRF_EACH(file, &scan->trace->files)
		if ((uintptr_t)part->bytes - (uintptr_t)file->data < file->size)
			scan->file = file;
}

static bool has_address(const struct trf_pt_packet *packet)
{
	return packet->type >= TRF_PT_TIP && packet->type <= TRF_PT_FUP && packet->extra;
}

static void add_fields(struct scan *scan, const struct trf_pt_packet *packet)
{
	static const char *const modes[] = {
		[TRF_X86_16] = "16-bit", [TRF_X86_32] = "32-bit", [TRF_X86_64] = "64-bit"};
	struct trf_lister *lister = scan->lister;
	uint64_t payload = packet->payload;

	if (names[packet->type].payload)
		trf_lister_hex(lister, names[packet->type].payload, payload);
	if (names[packet->type].extra)
		trf_lister_number(lister, names[packet->type].extra, packet->extra);
	if (has_address(packet)) {
		trf_lister_hex(lister, scan->is_synced ? "ip" : "ipBits",
			       scan->is_synced ? scan->packets.last_ip : payload);
	} else if (packet->type == TRF_PT_TNT) {
		for (unsigned i = 0; i < packet->extra; i++)
			scan->branches[i] = payload >> (packet->extra - 1 - i) & 1 ? 'T' : 'N';
		scan->branches[packet->extra] = '\0';
		trf_lister_text(lister, "branches", scan->branches);
	} else if (packet->type == TRF_PT_MODE_EXEC) {
		trf_lister_text(lister, "mode", modes[trf_pt_exec_mode(payload)]);
	} else if (packet->type == TRF_PT_PIP) {
		trf_lister_hex(lister, "cr3", payload >> 1 << 5);
		trf_lister_number(lister, "guest", payload & 1);
	} else if (packet->type == TRF_PT_VMCS) {
		trf_lister_hex(lister, "base", payload << 12);
	}
	if (packet->has_fup)
		trf_lister_number(lister, "hasFup", 1);
}

static bool is_wanted(const struct scan *scan)
{
	const struct trf_schedule *schedule = scan->buffer->schedule;
	uint64_t now = scan->clock.coarse;
	size_t execution = now ? TRF_COUNT_UP_TO(&schedule->executions, start_tsc, now) - 1
			       : schedule->untimed;
	const struct trf_thread *thread =
		trf_trace_thread(scan->trace, schedule->executions.items[execution].thread);

	return trf_lister_wants(scan->lister, trf_thread_pid(thread), trf_thread_tid(thread),
				(int32_t)schedule->cpu);
}

static void begin(struct scan *scan, uint64_t at, uint64_t size, const char *type)
{
	while (at >= scan->part->offset + scan->part->size &&
	       scan->part != TRF_LAST(&scan->buffer->parts))
		enter_part(scan, scan->part + 1);

	const struct trf_file *file = scan->file;
	uint64_t offset = file ? scan->part->bytes - file->data + (at - scan->part->offset) : at;
	trf_lister_begin(scan->lister, type, file ? file->path : "(decompressed)", offset, size);
	scan->lister->record.buffer = scan->owner;
}

static void follow(struct scan *scan, const struct trf_pt_packet *packet)
{
	if (packet->type == TRF_PT_PSB) {
		scan->is_synced = true;
		scan->packets.last_ip = 0;
	} else if (packet->type == TRF_PT_BAD) {
		scan->is_synced = false;
	} else if (has_address(packet)) {
		scan->packets.last_ip = trf_pt_packet_ip(packet, scan->packets.last_ip);
	}
	if (scan->is_synced)
		trf_pt_clock_update(&scan->clock, packet);
}

/* Returns the packet's size. A run of padding counts as one. */
static uint64_t put_packet(struct scan *scan, uint64_t at, uint64_t limit)
{
	const struct trf_timebase *timebase = &scan->trace->timebase;
	uint8_t spare[LONGEST_PACKET];
	uint64_t left = TRF_MIN(sizeof(spare), limit - at);
	const uint8_t *bytes = trf_pt_buffer_bytes(scan->buffer, at, left, spare);
	struct trf_pt_packet packet = trf_pt_packet_read(&scan->packets, bytes, left);
	uint64_t size = packet.type == TRF_PT_CUT ? left : packet.size;

	if (packet.type == TRF_PT_BAD)
		packet.payload = *bytes;
	while (packet.type == TRF_PT_PAD && at + size < limit &&
	       !*trf_pt_buffer_bytes(scan->buffer, at + size, 1, spare))
		size++;
	begin(scan, at, size, names[packet.type].type);
	follow(scan, &packet);
	add_fields(scan, &packet);

	uint64_t tsc = trf_pt_clock_fine(&scan->clock);
	if (!scan->is_synced)
		trf_lister_number(scan->lister, "unsynced", 1);
	else if (tsc && timebase->multiplier)
		trf_lister_number(scan->lister, "time", trf_tsc_to_ns(timebase, tsc));
	else if (tsc)
		trf_lister_number(scan->lister, "tsc", tsc);
	if (is_wanted(scan))
		trf_lister_end(scan->lister);
	return size;
}

static void put_buffer(struct scan *scan)
{
	const struct trf_pt_buffer *buffer = scan->buffer;
	uint64_t at = trf_pt_buffer_begin(buffer), end = trf_pt_buffer_end(buffer);

	enter_part(scan, buffer->parts.items);
	while (at < end && !scan->lister->is_done) {
		/* No packet that is read out of step may swallow a PSB. */
		uint64_t limit = trf_pt_buffer_find_psb(buffer, at + 1, end);

		while (at < limit && !scan->lister->is_done)
			at += put_packet(scan, at, limit);
	}
	if (buffer->ends_in_loss && is_wanted(scan)) {
		begin(scan, end, 0, "lost");
		trf_lister_end(scan->lister);
	}
}

void trf_lister_put_packets(struct trf_lister *lister, const struct trf_trace *trace)
{
	TRF_EACH(buffer, &trace->pt->buffers) {
		const struct trf_schedule *schedule = buffer->schedule;
		struct scan scan = {.lister = lister,
				    .trace = trace,
				    .buffer = buffer,
				    .packets.errata = trace->pt->config.errata,
				    .clock.config = &trace->pt->config};

		if (schedule->cpu != TRF_NO_CPU)
			snprintf(scan.owner, sizeof(scan.owner), "cpu %" PRIu32, schedule->cpu);
		else
			snprintf(scan.owner, sizeof(scan.owner), "tid %" PRId64,
				 trace->threads.items[schedule->executions.items->thread]->tid);
		if (!lister->filter.has_cpu || lister->filter.cpu == schedule->cpu)
			put_buffer(&scan);
	}
}
