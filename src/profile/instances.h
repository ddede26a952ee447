/*
 * Functions whose template arguments alone changed between two builds, as when Table<int>::find
 * becomes Table<long>::find. Two are paired only if one is the only instance of its function that
 * is gone, and the other the only one that is new.
 */
#ifndef TRF_PROFILE_INSTANCES_H
#define TRF_PROFILE_INSTANCES_H

#include <tracefold/combine.h>

/*
 * Gives for each function of @p diff the number of its successor, which for most is its own. The
 * pairs of @p model, which may be NULL, come first. The caller frees it. NULL if memory ran out.
 */
uint32_t *trf_pair_instances(const struct trf_diff *diff, const struct trf_diff *model);

#endif
