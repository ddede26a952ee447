#include "base/vector.h"

#include <string.h>

bool trf_vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t grown = TRF_MAX(wanted, *capacity + *capacity / 2 + 4);
	void *memory;

	memcpy(&memory, items, sizeof(memory));
	memory = reallocarray(memory, grown, item_size);
	if (!memory)
		return false;
	memcpy(items, &memory, sizeof(memory));
	*capacity = grown;
	return true;
}
