#include "table.h"

#include "base/map.h"

enum { FIRST_BITS = 9, GROWTH_BITS = 2 };

struct row {
	_Atomic uint64_t key;
	void *_Atomic value;
};

static unsigned bits_of(uintptr_t storage)
{
	return storage % PAGE;
}

static struct row *rows_of(uintptr_t storage)
{
	return pointer_to(storage - bits_of(storage));
}

static struct row *probe(uintptr_t storage, uint64_t key)
{
	struct row *rows = rows_of(storage);
	size_t at = trf_hash(key) >> (64 - bits_of(storage));

	while (rows[at].key && rows[at].key != key)
		at = (at + 1) & (((size_t)1 << bits_of(storage)) - 1);
	return &rows[at];
}

void *table_get(const struct table *table, uint64_t key)
{
	uintptr_t storage = table->storage;
	const struct row *row = storage ? probe(storage, key) : NULL;

	return row && row->key == key ? row->value : NULL;
}

/* The rows stay mapped, so a thread that is still reading them merely finds nothing. */
static void empty(uintptr_t storage)
{
	if (storage)
		SYSTEM(madvise, (long)rows_of(storage), sizeof(struct row) << bits_of(storage),
		       MADV_DONTNEED);
}

static void fill(struct row *row, uint64_t key, void *value)
{
	atomic_store_explicit(&row->value, value, memory_order_release);
	atomic_store_explicit(&row->key, key, memory_order_release);
}

static void grow(struct table *table)
{
	uintptr_t old = table->storage;
	unsigned bits = old ? bits_of(old) + GROWTH_BITS : FIRST_BITS;
	uintptr_t storage = (uintptr_t)map_zeros(sizeof(struct row) << bits) + bits;

	populate(rows_of(storage), sizeof(struct row) << bits);
	for (size_t i = 0; old && !(i >> bits_of(old)); i++) {
		const struct row *row = &rows_of(old)[i];

		if (row->key)
			fill(probe(storage, row->key), row->key, row->value);
	}
	table->storage = storage;
	empty(old);
}

void *table_set(struct table *table, uint64_t key, void *value)
{
	if (2 * (table->count + 1) >> bits_of(table->storage))
		grow(table);

	struct row *row = probe(table->storage, key);
	void *old = row->value;
	table->count += !row->key;
	fill(row, key, value);
	return old;
}

void table_clear(struct table *table)
{
	empty(table->storage);
	table->count = 0;
}
