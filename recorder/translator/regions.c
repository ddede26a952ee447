/* The mappings that hold code. The collector surveys each when it first runs. */
#include "regions.h"

#include "cache.h"

enum { PROTECTION = RANGE_READABLE | RANGE_WRITABLE | RANGE_EXECUTABLE };

static range_set regions;

static uint64_t end_of(uint64_t address, uint64_t size)
{
	return (address + size + PAGE - 1) / PAGE * PAGE;
}

static void drop_translations(struct range *region)
{
	if (region->flags & RANGE_TRANSLATED)
		cache_drop_range(region->start, region->end);
	region->flags &= ~RANGE_TRANSLATED;
}

void regions_alter(uint64_t address, uint64_t size)
{
	size_t past;

	if (!ranges_overlap(&regions, address, end_of(address, size)))
		return;
	for (size_t i = ranges_isolate(&regions, address, end_of(address, size), &past); i < past;
	     i++) {
		drop_translations(&regions.items[i]);
		regions.items[i].flags |= RANGE_ALTERED;
	}
}

bool regions_forget(uint64_t address, uint64_t size)
{
	if (!ranges_overlap(&regions, address, end_of(address, size)))
		return false;
	regions_alter(address, size);
	ranges_remove(&regions, address, end_of(address, size));
	return true;
}

/* Whether one surveyed region has all of the range, and lets it run and be written as asked. */
static bool is_protected_so(uint64_t address, uint64_t end, long protection)
{
	const struct range *region = ranges_find(&regions, address);

	return region && end <= region->end && region->flags & RANGE_SURVEYED &&
	       (region->flags & PROTECTION) == (protection & PROTECTION);
}

/* Regions outlast a loss of PROT_EXEC, so a JIT that flips protections needs no new surveys. */
void regions_protect(uint64_t address, uint64_t size, long protection, bool is_certain)
{
	uint64_t end = end_of(address, size), covered = 0;
	size_t past;

	if (end <= address || (is_certain && is_protected_so(address, end, protection)) ||
	    !(protection & PROT_EXEC || ranges_overlap(&regions, address, end)))
		return;
	regions_alter(address, size);
	for (size_t i = ranges_isolate(&regions, address, end, &past); i < past; i++) {
		struct range *region = &regions.items[i];

		region->flags = (region->flags & ~PROTECTION) | (protection & PROTECTION);
		covered += region->end - region->start;
	}
	/* What was not executable before may have been written to. */
	if (!is_certain || (protection & PROT_EXEC && covered < end - address))
		ranges_put(&regions, (struct range){address, end, .flags = RANGE_ALTERED});
}

/*
 * The kernel merges mappings that we tell apart, so a survey only fills the place that it is for.
 */
static struct range *add_surveyed(uint64_t address, struct range found)
{
	const struct range *known = ranges_find(&regions, address);

	if (known) {
		range_clip(&found, known->start, known->end);
		found.flags |= RANGE_ALTERED;
	} else {
		ranges_clip_to_gap(&regions, address, &found);
	}
	if (!(found.flags & RANGE_READABLE))
		SYSTEM(mprotect, found.start, found.end - found.start,
		       (found.flags & PROTECTION) | PROT_READ);
	if (!found.binary || found.flags & RANGE_VOLATILE)
		found.flags |= RANGE_ALTERED;
	found.flags |= RANGE_SURVEYED | RANGE_READABLE;
	return ranges_put(&regions, found);
}

/* With no answer, as for a process that may not be inspected, any readable page may be code. */
static int survey(struct thread *thread, uint64_t address)
{
	struct request *request = &thread->slot->request;
	uint64_t page = address / PAGE * PAGE;
	uint8_t byte;

	request->address = address;
	if (!slot_request(thread, REQUEST_SURVEY)) {
		if (!read_program(&byte, address, 1))
			return SEGV_MAPERR;
		add_surveyed(address, (struct range){page, page + PAGE, .flags = PROTECTION});
		return 0;
	}
	if (!request->range_count)
		return SEGV_MAPERR;
	if (!(request->ranges[0].flags & RANGE_EXECUTABLE))
		return SEGV_ACCERR;
	add_surveyed(address, request->ranges[0]);
	for (uint32_t i = 1; i < request->range_count; i++)
		if (!ranges_overlap(&regions, request->ranges[i].start, request->ranges[i].end))
			add_surveyed(request->ranges[i].start, request->ranges[i]);
	return 0;
}

int regions_find_code(struct thread *thread, uint64_t address, struct range *region)
{
	struct range *known = ranges_find(&regions, address);

	if (address + USER_ADDRESS_LIMIT >= 2 * USER_ADDRESS_LIMIT) /* It is not canonical. */
		return SI_KERNEL;
	if (!known || !(known->flags & RANGE_SURVEYED) || !(known->flags & RANGE_EXECUTABLE)) {
		int code = address >= USER_ADDRESS_LIMIT ? SEGV_MAPERR : survey(thread, address);

		if (code)
			return code;
		known = ranges_find(&regions, address);
	}
	if (known->binary && !(known->flags & RANGE_SHOWN))
		known->flags |= RANGE_SHOWN | show_binary(thread, known);
	known->flags |= RANGE_TRANSLATED;
	*region = *known;
	return 0;
}
