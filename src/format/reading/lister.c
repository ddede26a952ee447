#include "format/reading/lister.h"

bool trf_lister_wants(const struct trf_lister *lister, int64_t pid, int64_t tid, int64_t cpu)
{
	return !lister->is_done && trf_filter_has_thread(&lister->filter, pid, tid) &&
	       (!lister->filter.has_cpu || lister->filter.cpu == cpu);
}

void trf_lister_begin(struct trf_lister *lister, const char *type, const char *path,
		      uint64_t offset, uint64_t size)
{
	lister->record = (struct trf_record){.file = path,
					     .offset = offset,
					     .size = size,
					     .type = type,
					     .fields = lister->fields};
}

void trf_lister_add(struct trf_lister *lister, struct trf_field field)
{
	if (lister->record.field_count < TRF_LISTER_MAX_FIELDS)
		lister->fields[lister->record.field_count++] = field;
}

void trf_lister_number(struct trf_lister *lister, const char *name, uint64_t number)
{
	trf_lister_add(lister, (struct trf_field){name, TRF_FIELD_UNSIGNED, .number = number});
}

void trf_lister_signed(struct trf_lister *lister, const char *name, int64_t number)
{
	trf_lister_add(lister, (struct trf_field){name, TRF_FIELD_SIGNED, .number = number});
}

void trf_lister_hex(struct trf_lister *lister, const char *name, uint64_t number)
{
	trf_lister_add(lister, (struct trf_field){name, TRF_FIELD_HEX, .number = number});
}

void trf_lister_text(struct trf_lister *lister, const char *name, const char *text)
{
	trf_lister_add(lister, (struct trf_field){name, TRF_FIELD_TEXT, .text = text});
}

void trf_lister_end(struct trf_lister *lister)
{
	lister->count++;
	lister->is_done = lister->is_done || !lister->visitor(lister->context, &lister->record);
}
