#include "profile/recursion.h"

#include "base/vector.h"

enum { LEAST_TIMES = 4, LONGEST_ROUND = 4 * TRF_RECURSION_FUNCTIONS };

/* Most frames start no recursion, and this shows it quickly. */
static bool first_comes_again(const uint32_t *functions, size_t count)
{
	unsigned times = 1;

	for (size_t i = 1, last = 0; i < count && i - last <= LONGEST_ROUND; i++) {
		if (functions[i] != *functions)
			continue;
		if (++times == LEAST_TIMES)
			return true;
		last = i;
	}
	return false;
}

/* The longest start of the list in which every function comes often enough. */
static size_t repeating_length(const uint32_t *functions, size_t count, struct trf_recursion *seen)
{
	size_t times[TRF_RECURSION_FUNCTIONS] = {0}, length = 0;
	unsigned rare = 0;

	seen->count = 0;
	for (size_t i = 0; i < count; i++) {
		unsigned place = trf_recursion_place(seen, functions[i]);

		if (place == TRF_RECURSION_FUNCTIONS)
			break;
		if (place == seen->count) {
			seen->functions[seen->count++] = functions[i];
			rare++;
		}
		rare -= ++times[place] == LEAST_TIMES;
		if (!rare)
			length = i + 1;
	}
	return length;
}

void trf_recursion_find(const uint32_t *functions, size_t count, struct trf_recursion *found)
{
	found->length = found->count = 1;
	found->functions[0] = *functions;
	if (!first_comes_again(functions, count))
		return;

	size_t length = repeating_length(functions, count, found);
	size_t ends[TRF_RECURSION_FUNCTIONS] = {0};
	unsigned members = 1;

	/* One recursion may lead into another. It ends where none of its functions comes again. */
	for (size_t i = 0; i < length; i++)
		ends[trf_recursion_place(found, functions[i])] = i + 1;
	for (size_t i = 0; i < found->length; i++) {
		unsigned place = trf_recursion_place(found, functions[i]);

		found->length = TRF_MAX(found->length, ends[place]);
		members = TRF_MAX(members, place + 1);
	}
	found->count = members;
}
