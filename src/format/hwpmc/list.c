#include "format/hwpmc/list.h"

/* What the longest record can hold. */
enum { MOST_ADDRESSES = UINT16_MAX / 4 };

struct listing {
	struct trf_lister *lister;
	const struct trf_pmc_dialect *dialect;
	const char *path;
	uint64_t addresses[MOST_ADDRESSES];
};

static void begin(const struct listing *listing, const struct trf_pmc_record *record)
{
	const char *type = trf_pmc_type_name(record->type);

	trf_lister_begin(listing->lister, type ? type : "UNKNOWN", listing->path, record->offset,
			 record->size);
	if (!type)
		trf_lister_number(listing->lister, "number", record->type);
	trf_lister_number(listing->lister,
			  listing->dialect->generation == TRF_PMC_A ? "time" : "cycles",
			  record->time);
}

static void list_sample(struct listing *listing, const struct trf_pmc_record *record,
			struct trf_pmc_sample *sample)
{
	struct trf_lister *lister = listing->lister;
	struct trf_field chain = {"chain", TRF_FIELD_ADDRESSES, .addresses = listing->addresses};

	if (!trf_lister_wants(lister, sample->pid, sample->tid, sample->cpu))
		return;
	while (trf_reader_left(&sample->addresses))
		listing->addresses[chain.number++] =
			trf_pmc_address(listing->dialect, &sample->addresses);
	begin(listing, record);
	trf_lister_signed(lister, "pid", sample->pid);
	if (listing->dialect->generation != TRF_PMC_A)
		trf_lister_signed(lister, "tid", sample->tid);
	trf_lister_hex(lister, "pmcid", sample->id);
	if (record->type == TRF_PMC_CALLCHAIN)
		trf_lister_number(lister, "cpu", sample->cpu);
	trf_lister_text(lister, "mode", sample->is_user ? "user" : "kernel");
	trf_lister_add(lister, chain);
	trf_lister_end(lister);
}

static const char *text_name(unsigned type)
{
	if (type == TRF_PMC_INITIALIZE)
		return "cpuid";
	return type >= TRF_PMC_PMCALLOCATEDYN ? "name" : "path";
}

static int64_t value_of(const struct trf_pmc_fields *fields, char letter)
{
	return strchr(fields->layout, letter) ? (int64_t)fields->values[(unsigned char)letter] : -1;
}

static void list_other(const struct listing *listing, const struct trf_pmc_record *record)
{
	static const char decimal[] = {
		TRF_PMC_RATE, TRF_PMC_COUNT, TRF_PMC_FREQUENCY, TRF_PMC_CHILD,
		TRF_PMC_LOST, TRF_PMC_CPU,   TRF_PMC_TID,	0};
	struct trf_lister *lister = listing->lister;
	struct trf_pmc_fields fields;
	bool is_whole = trf_pmc_read_fields(listing->dialect, record, &fields) &&
			!trf_pmc_is_sample(record);

	if (!trf_lister_wants(lister, value_of(&fields, TRF_PMC_PID),
			      value_of(&fields, TRF_PMC_TID), value_of(&fields, TRF_PMC_CPU)))
		return;
	begin(listing, record);
	if (!is_whole)
		trf_lister_text(lister, "error", "the record is too short");
	for (const char *letter = fields.layout; is_whole && *letter; letter++) {
		const char *name = trf_pmc_field_name(*letter);
		uint64_t value = fields.values[(unsigned char)*letter];

		if (*letter == '$')
			trf_lister_text(lister, text_name(record->type), fields.text);
		else if (*letter == TRF_PMC_PID)
			trf_lister_signed(lister, name, (int64_t)value);
		else if (name)
			(strchr(decimal, *letter) ? trf_lister_number
						  : trf_lister_hex)(lister, name, value);
	}
	trf_lister_end(lister);
}

bool trf_pmc_list(struct trf_lister *lister, const struct trf_pmc_dialect *dialect,
		  const char *path, struct trf_reader log)
{
	struct listing *listing = malloc(sizeof(*listing));
	struct trf_pmc_record record;
	struct trf_pmc_sample sample;

	if (!listing)
		return false;
	*listing = (struct listing){lister, dialect, .path = path};
	while (!lister->is_done && trf_pmc_next(dialect, &log, &record) == TRF_PMC_GOT_RECORD) {
		if (trf_pmc_is_sample(&record) && trf_pmc_read_sample(dialect, &record, &sample))
			list_sample(listing, &record, &sample);
		else
			list_other(listing, &record);
	}
	free(listing);
	return true;
}
