#include "pt/timing.h"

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

void trf_walk_time_transfers(struct trf_walk *walk)
{
	struct trf_transfer *transfers = walk->transfers.items;
	size_t done = 0;

	for (size_t i = 0; i < walk->readings.count; i++) {
		const struct trf_reading *from = &walk->readings.items[i];
		bool is_last = i + 1 == walk->readings.count;
		size_t end = is_last ? walk->transfers.count : from[1].transfers;
		uint64_t instructions = is_last ? 0 : from[1].instructions - from->instructions;
		uint64_t span = is_last ? UINT64_MAX : from[1].tsc - from->tsc;
		double pace = instructions ? (double)span / (double)instructions : 1;

		for (; done < from->transfers; done++)
			transfers[done].cost = from->tsc;
		for (; done < end; done++) {
			int64_t ran = transfers[done].cost - from->instructions;
			uint64_t ticks = (int64_t)TRF_MIN((double)ran * pace + 0.5, 0x1p62);

			transfers[done].cost = from->tsc + TRF_MIN(ticks, span);
		}
	}
	for (; done < walk->transfers.count; done++)
		transfers[done].cost = 0;
}

bool trf_walk_item_time(const struct trf_walk *walk, uint64_t index, bool is_instruction,
			uint64_t *tsc, double *ticks)
{
	size_t before = TRF_COUNT_UP_TO(&walk->readings, items, index);

	if (!before)
		return false;

	const struct trf_reading *from = &walk->readings.items[before - 1];
	*tsc = from->tsc;
	*ticks = (double)(index - from->items + is_instruction);
	if (before < walk->readings.count)
		*ticks = *ticks * (double)(from[1].tsc - from->tsc) /
			 (double)(from[1].items - from->items);
	return true;
}
