#include "flow/walk.h"

void trf_walk_free(struct trf_walk *walk)
{
	free(walk->marks.items);
	free(walk->transfers.items);
	free(walk->readings.items);
	free(walk->values.items);
	trf_hints_free(&walk->hints);
}

void trf_walk_bind_hint(struct trf_walk *walk, size_t transfer)
{
	uint32_t *how = &walk->transfers.items[transfer].how;

	TRF_LAST(&walk->hints.all)->transfer = transfer;
	TRF_LAST(&walk->hints.all)->move = trf_how_move(*how);
	*how = trf_how(TRF_MOVE_HINTED, trf_how_link(*how));
}

void trf_walk_settle_readings(struct trf_walk *walk)
{
	struct trf_reading *readings = walk->readings.items;
	size_t kept = 0;

	for (size_t i = 0; i < walk->readings.count; i++) {
		struct trf_reading reading = readings[i];
		const struct trf_reading *next =
			i + 1 < walk->readings.count ? &readings[i + 1] : NULL;

		if (!reading.tsc) {
			if (!kept ||
			    (next && (!next->tsc || next->instructions > reading.instructions)))
				continue;
			reading.tsc = readings[kept - 1].tsc +
				      (reading.instructions - readings[kept - 1].instructions);
			if (next)
				reading.tsc = TRF_MIN(reading.tsc, next->tsc);
		}
		readings[kept++] = reading;
	}
	walk->readings.count = kept;
}

/* The time from one reading to the next, shared evenly by the instructions between them. */
struct pace {
	uint64_t instructions, tsc;
	double span, ticks_per_instruction;
};

/* After the last reading, an instruction takes one tick. */
static struct pace pace_after(const struct trf_walk *walk, const struct trf_reading *from)
{
	if (from == TRF_LAST(&walk->readings))
		return (struct pace){from->instructions, from->tsc, 0x1p62, 1};

	uint64_t instructions = from[1].instructions - from->instructions;
	uint64_t span = from[1].tsc - from->tsc;
	/* A longer span, of weeks, would be rounded as a double. */
	return (struct pace){from->instructions, from->tsc,
			     (double)TRF_MIN(span, (uint64_t)1 << 53),
			     instructions ? (double)span / (double)instructions : 1};
}

static inline uint64_t time_after(struct pace pace, uint64_t instructions)
{
	int64_t ran = instructions - pace.instructions;
	double ticks = (double)ran * pace.ticks_per_instruction + 0.5;

	return pace.tsc + (int64_t)TRF_MIN(ticks, pace.span);
}

static inline void set_time(struct trf_transfer *transfers, uint64_t *instructions, size_t index,
			    uint64_t tsc)
{
	if (instructions)
		instructions[index] = transfers[index].cost;
	transfers[index].cost = tsc;
}

static inline __attribute__((always_inline)) void time_transfers(struct trf_walk *walk,
								 uint64_t *instructions)
{
	struct trf_transfer *transfers = walk->transfers.items;
	size_t done = 0;

	TRF_EACH(from, &walk->readings) {
		bool is_last = from == TRF_LAST(&walk->readings);
		size_t end = is_last ? walk->transfers.count : from[1].transfers;
		struct pace pace = pace_after(walk, from);

		for (; done < from->transfers; done++)
			set_time(transfers, instructions, done, from->tsc);
		for (; done < end; done++)
			set_time(transfers, instructions, done,
				 time_after(pace, transfers[done].cost));
	}
	for (; done < walk->transfers.count; done++)
		set_time(transfers, instructions, done, 0);
}

void trf_walk_time_transfers(struct trf_walk *walk, uint64_t *instructions)
{
	if (instructions)
		time_transfers(walk, instructions);
	else
		time_transfers(walk, NULL);
}

uint64_t trf_walk_item_time(const struct trf_walk *walk, uint64_t index)
{
	size_t readings = TRF_COUNT_UP_TO(&walk->readings, items, index);
	size_t marks = TRF_COUNT_UP_TO(&walk->marks, item, index);

	if (!readings || !marks)
		return 0;

	/* All that follows the last mark is instructions. A context is no item of its own. */
	const struct trf_mark *mark = &walk->marks.items[marks - 1];
	return time_after(pace_after(walk, &walk->readings.items[readings - 1]),
			  mark->instructions + (index - mark->item) +
				  (mark->kind == TRF_MARK_CONTEXT));
}
