#include "profile/conditions.h"

#include "base/error.h"
#include "base/text.h"
#include "profile/weights.h"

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

static bool has_all_of(const struct trf_profile *profile, const struct trf_profile *other,
		       const struct kind *kind)
{
	TRF_EACH(comment, &other->comments)
		if (trf_text_after(*comment, kind->start) &&
		    !trf_profile_has_comment(profile, *comment))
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
	const char *condition = trf_text_after(comment, kind->start);

	return condition && trf_text_after(condition, MIX_MARK);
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
		if (trf_text_after(*comment, kind->start) &&
		    tells_of_mix(*comment, kind) == only_mixes)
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

static enum trf_status check_conditions(const struct trf_profile *const profiles[2],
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

static enum trf_status check_whole(const struct trf_profile *profile, int side,
				   struct trf_error *error)
{
	char causes[sizeof(error->message)] = "";
	const char *cause;

	TRF_EACH(comment, &profile->comments)
		if ((cause = trf_text_after(*comment, TRF_LOSS_MARK)))
			snprintf(strchr(causes, 0), sizeof(causes) - strlen(causes), "%s%s",
				 *causes ? "; " : "", cause);
	return *causes ? trf_fail(error, TRF_ERROR_UNAVAILABLE,
				  "the %s profile lacks a part of its run (%s)",
				  side ? "second" : "first", causes)
		       : TRF_OK;
}

/* Modifiers, as in cycles:P, change with perf's version. A tracepoint's name has a colon too. */
static size_t length_without_modifiers(const char *event)
{
	const char *colon = strrchr(event, ':');

	return colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDWebR/")] ? (size_t)(colon - event)
									 : strlen(event);
}

static bool are_one_event(const char *a, const char *b)
{
	size_t length = length_without_modifiers(a);

	return length == length_without_modifiers(b) && !memcmp(a, b, length);
}

static bool only_one_has(const struct trf_profile *const profiles[2], const char *comment)
{
	return trf_profile_has_comment(profiles[0], comment) !=
	       trf_profile_has_comment(profiles[1], comment);
}

enum trf_status trf_check_sides(const struct trf_profile *const profiles[2],
				const struct trf_metric *const metrics[2], struct trf_error *error)
{
	const struct trf_metric *events[2];

	for (int side = 0; side < 2; side++) {
		TRF_TRY(check_whole(profiles[side], side, error));
		if (!metrics[side]->total)
			return trf_fail(error, TRF_ERROR_UNAVAILABLE, "the %s profile is empty",
					side ? "second" : "first");
		events[side] = trf_metric_event(profiles[side], metrics[side]);
	}
	TRF_TRY(check_conditions(profiles, error));
	if (events[0] && events[1] && !are_one_event(events[0]->name, events[1]->name))
		return trf_fail(error, TRF_ERROR_UNAVAILABLE,
				"one profile samples %s and the other %s", events[0]->name,
				events[1]->name);
	if (!strcmp(metrics[0]->name, "time") &&
	    (only_one_has(profiles, TRF_EMULATED_COMMENT) ||
	     only_one_has(profiles, TRF_PARTLY_EMULATED_COMMENT)))
		return trf_fail(
			error, TRF_ERROR_UNAVAILABLE,
			"one profile was recorded under emulation, which changes its times");
	return TRF_OK;
}
