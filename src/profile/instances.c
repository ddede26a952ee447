#include "profile/instances.h"

#include "base/map.h"
#include "base/text.h"
#include "base/vector.h"
#include "binary/symbols/name.h"
#include "binary/symbols/short_name.h"

#include <string.h>

/* An instance that only one side has. */
struct candidate {
	uint64_t key;
	uint32_t function;
	int side;
};

struct pairing {
	const struct trf_diff *diff;
	uint32_t *successors;
	bool *is_paired;
	TRF_VECTOR(struct candidate) candidates;
};

static void pair(struct pairing *pairing, uint32_t before, uint32_t after)
{
	pairing->successors[before] = after;
	pairing->is_paired[before] = pairing->is_paired[after] = true;
}

static bool follow_model(struct pairing *pairing, const struct trf_diff *model)
{
	struct trf_map numbers = {0};
	bool has_memory = true;

	for (uint32_t i = 0; has_memory && i < pairing->diff->function_count; i++) {
		struct trf_frame_name name = pairing->diff->functions[i].name;

		has_memory = trf_map_set(&numbers,
					 trf_hash_text(name.function, trf_hash_text(name.image, 0)),
					 i + 1);
	}
	for (size_t i = 0; has_memory && i < model->function_count; i++) {
		const struct trf_function_change *function = &model->functions[i];

		if (!function->name_before)
			continue;

		uint64_t seed = trf_hash_text(function->name.image, 0);
		uint32_t before = trf_map_get(&numbers, trf_hash_text(function->name_before, seed));
		uint32_t after =
			trf_map_get(&numbers, trf_hash_text(function->name.function, seed));
		if (before && after)
			pair(pairing, before - 1, after - 1);
	}
	trf_map_free(&numbers);
	return has_memory;
}

/*
 * Short names lack Go's import path and the trait of Rust's <Type as Trait>, which must not change.
 */
static uint64_t hash_home(const char *name, uint64_t seed)
{
	int depth = 0;

	for (const char *at = name; *name == '<' && *at && (depth || at == name); at++) {
		depth += (*at == '<') - (*at == '>' && at[-1] != '-');
		if (depth == 1 && trf_text_after(at, " as "))
			return trf_hash_bytes(at, strcspn(at, "<>"), seed);
	}

	const char *slash = memrchr(name, '/', strcspn(name, "<[( "));
	return trf_hash_bytes(name, slash ? slash - name : 0, seed);
}

/* With @p by_types, the key holds the parameters' types; without, only how many there are. */
static bool find_key(struct trf_frame_name name, bool by_types, uint64_t *key)
{
	char *typed = trf_name_at_detail(name.function, TRF_NAME_PARAMETERS);
	char *bare = trf_name_at_detail(name.function, TRF_NAME_BARE);
	bool has_memory = typed && bare;

	if (has_memory) {
		uint64_t commas = 0;

		for (const char *at = typed; *at; at++)
			commas += *at == ',';
		*key = trf_hash_text(name.image, 2 * commas + (strstr(typed, "()") != NULL));
		*key = hash_home(name.function, trf_hash_text(by_types ? typed : bare, *key));
	}
	free(typed);
	free(bare);
	return has_memory;
}

static size_t length_without_parameters(const char *name)
{
	size_t length = trf_name_length_without_notes(name);
	int depth = 0;

	for (size_t at = length; at--;) {
		depth += (name[at] == ')') - (name[at] == '(');
		if (name[at] == '(' && !depth)
			return at;
	}
	return length;
}

/* Two overloads of one instance, such as Table<int>::find(int) and (char), are different code. */
static bool are_overloads(const char *a, const char *b)
{
	size_t length = length_without_parameters(a);

	return length == length_without_parameters(b) && !memcmp(a, b, length);
}

static bool find_candidates(struct pairing *pairing, bool by_types)
{
	pairing->candidates.count = 0;
	for (uint32_t i = 0; i < pairing->diff->function_count; i++) {
		const struct trf_function_change *function = &pairing->diff->functions[i];
		const char *name = function->name.function;
		const uint64_t *costs = function->costs.inclusive;
		struct candidate candidate = {.function = i, .side = !costs[TRF_BEFORE]};

		if (pairing->is_paired[i] || !costs[TRF_BEFORE] == !costs[TRF_AFTER] ||
		    *name == '[' || strcspn(name, "<[") >= trf_name_length_without_notes(name))
			continue;
		if (!find_key(function->name, by_types, &candidate.key) ||
		    !TRF_PUSH(&pairing->candidates, candidate))
			return false;
	}
	return true;
}

static int by_key(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return a->key != b->key ? TRF_ORDER(a->key, b->key) : TRF_ORDER(a->side, b->side);
}

static bool pair_by_key(struct pairing *pairing, bool by_types)
{
	const struct trf_function_change *functions = pairing->diff->functions;

	if (!find_candidates(pairing, by_types))
		return false;
	TRF_SORT(&pairing->candidates, by_key);

	const struct candidate *all = pairing->candidates.items;
	for (size_t first = 0, end = 0; first < pairing->candidates.count; first = end) {
		while (end < pairing->candidates.count && all[end].key == all[first].key)
			end++;
		if (end - first != 2 || all[first].side == all[first + 1].side)
			continue;

		uint32_t before = all[first].function, after = all[first + 1].function;
		if (by_types ||
		    !are_overloads(functions[before].name.function, functions[after].name.function))
			pair(pairing, before, after);
	}
	return true;
}

uint32_t *trf_pair_instances(const struct trf_diff *diff, const struct trf_diff *model)
{
	struct pairing pairing = {.diff = diff,
				  .successors = calloc(diff->function_count + 1, sizeof(uint32_t)),
				  .is_paired = calloc(diff->function_count + 1, sizeof(bool))};
	bool has_memory = pairing.successors && pairing.is_paired;

	for (uint32_t i = 0; has_memory && i < diff->function_count; i++)
		pairing.successors[i] = i;
	/*
	 * Parameters may follow the arguments, as in f<int>(int), so the second try ignores them.
	 */
	has_memory = has_memory && (!model || follow_model(&pairing, model)) &&
		     pair_by_key(&pairing, true) && pair_by_key(&pairing, false);
	free(pairing.is_paired);
	free(pairing.candidates.items);
	if (has_memory)
		return pairing.successors;
	free(pairing.successors);
	return NULL;
}
