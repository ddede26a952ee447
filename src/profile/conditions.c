#include "profile/conditions.h"

#include "base/error.h"

#include <stdio.h>

enum { LISTED_BYTES = 160 };

static const struct kind {
	const char *start, *difference, *absence;
} kinds[] = {
	{TRF_CONDITION_MARK "repeatable: ", "were not made repeatable in the same way",
	 "not repeatable"},
	{TRF_CONDITION_MARK "region: ", "cover different regions", "the whole run"},
};

static bool is_of_kind(const char *comment, const struct kind *kind)
{
	return !strncmp(comment, kind->start, strlen(kind->start));
}

static bool has_all_of(const struct trf_profile *profile, const struct trf_profile *other,
		       const struct kind *kind)
{
	TRF_EACH(comment, &other->comments)
		if (is_of_kind(*comment, kind) && !trf_profile_has_comment(profile, *comment))
			return false;
	return true;
}

static const char *list(const struct trf_profile *profile, const struct kind *kind,
			char text[LISTED_BYTES])
{
	*text = 0;
	TRF_EACH(comment, &profile->comments)
		if (is_of_kind(*comment, kind))
			snprintf(strchr(text, 0), LISTED_BYTES - strlen(text), "%s%s",
				 *text ? ", " : "", *comment + strlen(kind->start));
	return *text ? text : kind->absence;
}

enum trf_status trf_check_conditions(const struct trf_profile *const profiles[2],
				     struct trf_error *error)
{
	char first[LISTED_BYTES], second[LISTED_BYTES];

	for (const struct kind *kind = kinds; kind < kinds + TRF_COUNT(kinds); kind++)
		if (!has_all_of(profiles[0], profiles[1], kind) ||
		    !has_all_of(profiles[1], profiles[0], kind))
			return trf_fail(error, TRF_ERROR_UNAVAILABLE,
					"the profiles %s (the first: %s; the second: %s)",
					kind->difference, list(profiles[0], kind, first),
					list(profiles[1], kind, second));
	return TRF_OK;
}
