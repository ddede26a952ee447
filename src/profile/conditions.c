#include "profile/conditions.h"

#include "base/error.h"

#include <stdio.h>

enum { LISTED_BYTES = 160 };

/* What follows a kind's start in a sum of unlike inputs. */
#define MIX_MARK "in some inputs, "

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

static bool are_alike(const struct trf_profile *a, const struct trf_profile *b,
		      const struct kind *kind)
{
	return has_all_of(a, b, kind) && has_all_of(b, a, kind);
}

static bool tells_of_mix(const char *comment, const struct kind *kind)
{
	return is_of_kind(comment, kind) &&
	       !strncmp(comment + strlen(kind->start), MIX_MARK, strlen(MIX_MARK));
}

static bool is_mixed(const struct trf_profile *profile, const struct kind *kind)
{
	TRF_EACH(comment, &profile->comments)
		if (tells_of_mix(*comment, kind))
			return true;
	return false;
}

static const char *list(const struct trf_profile *profile, const struct kind *kind,
			char text[LISTED_BYTES])
{
	bool only_mixes = is_mixed(profile, kind);

	*text = 0;
	TRF_EACH(comment, &profile->comments)
		if (only_mixes ? tells_of_mix(*comment, kind) : is_of_kind(*comment, kind))
			snprintf(strchr(text, 0), LISTED_BYTES - strlen(text), "%s%s",
				 !*text	      ? ""
				 : only_mixes ? " and "
					      : ", ",
				 *comment + strlen(kind->start));
	return *text ? text : kind->absence;
}

static bool note_part(struct trf_profile *sum, const struct trf_profile *part,
		      const struct kind *kind)
{
	char listed[LISTED_BYTES], text[sizeof(MIX_MARK) + LISTED_BYTES];

	if (is_mixed(part, kind))
		return true;
	snprintf(text, sizeof(text), MIX_MARK "%s", list(part, kind, listed));
	return trf_profile_add_comment(sum, kind->start, text);
}

bool trf_note_unlike_inputs(struct trf_profile *sum, const struct trf_profile *input)
{
	if (!sum->metrics.count || !input->metrics.count)
		return true;
	for (const struct kind *kind = kinds; kind < kinds + TRF_COUNT(kinds); kind++)
		if (!are_alike(sum, input, kind) &&
		    !(note_part(sum, sum, kind) && note_part(sum, input, kind)))
			return false;
	return trf_profile_has_comment(sum, TRF_EMULATED_COMMENT) ==
		       trf_profile_has_comment(input, TRF_EMULATED_COMMENT) ||
	       trf_profile_add_comment(sum, "", TRF_PARTLY_EMULATED_COMMENT);
}

enum trf_status trf_check_conditions(const struct trf_profile *const profiles[2],
				     struct trf_error *error)
{
	char first[LISTED_BYTES], second[LISTED_BYTES];

	for (const struct kind *kind = kinds; kind < kinds + TRF_COUNT(kinds); kind++)
		if (!are_alike(profiles[0], profiles[1], kind))
			return trf_fail(error, TRF_ERROR_UNAVAILABLE,
					"the profiles %s (the first: %s; the second: %s)",
					kind->difference, list(profiles[0], kind, first),
					list(profiles[1], kind, second));
	return TRF_OK;
}
