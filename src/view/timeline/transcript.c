#include "view/timeline/transcript.h"

#include "view/timeline/timeline.h"

enum { MOST_BYTES = 80 << 20 };

/*
 * An event starts with a word that has its form, and above that the ticks since the last one. An
 * entry's function follows, in one word or, if that has HAS_MORE, in two; or for any event that
 * needs more, all of it. A wait before an event has the higher bits of its ticks.
 */
enum { ENTRY = TRF_CALL_ENTER, EXIT = TRF_CALL_EXIT, WHOLE, WAIT, FORM_BITS = 2, TICK_BITS = 14 };
enum { LOW_BITS = 15, HAS_MORE = 1 << LOW_BITS };
enum { EVENT_WORDS = sizeof(struct trf_call_event) / sizeof(uint16_t) };

static bool begin_part(struct trf_transcript *transcript, const struct trf_calls *calls,
		       bool is_first)
{
	return (!is_first && TRF_LAST(&transcript->parts)->thread == calls->thread) ||
	       TRF_PUSH(&transcript->parts,
			(struct trf_transcript_part){calls->thread, calls->strand,
						     .is_first = is_first});
}

void trf_transcript_add(struct trf_transcript *transcript, const struct trf_calls *calls,
			const struct trf_call_event *events, size_t count, bool is_first)
{
	size_t wanted = transcript->words.count + count * (1 + EVENT_WORDS);

	if (transcript->is_lost ||
	    wanted * sizeof(uint16_t) + TRF_BYTES(&transcript->parts) > MOST_BYTES ||
	    !TRF_RESERVE(&transcript->words, wanted) || !begin_part(transcript, calls, is_first)) {
		trf_transcript_free(transcript);
		transcript->is_lost = true;
		return;
	}

	uint16_t *word = transcript->words.items + transcript->words.count;
	uint64_t ticks = transcript->ticks;
	for (const struct trf_call_event *event = events; event < events + count; event++) {
		uint64_t passed = event->ticks - ticks;

		if (event->kind <= TRF_CALL_EXIT && event->code != TRF_TIMELINE_RESULT &&
		    !(passed >> 2 * TICK_BITS)) {
			bool has_more = event->function >= HAS_MORE;

			*word = passed >> TICK_BITS << FORM_BITS | WAIT;
			word += passed >> TICK_BITS != 0;
			*word = passed << FORM_BITS | event->kind;
			word[1] = event->function % HAS_MORE | has_more << LOW_BITS;
			word[2] = event->function >> LOW_BITS;
			word += 1 + (event->kind == TRF_CALL_ENTER) * (1 + has_more);
		} else if (trf_timeline_shows(event) || (is_first && event == events)) {
			*word = WHOLE;
			word = mempcpy(word + 1, event, sizeof(*event));
		} else {
			continue;
		}
		ticks = event->ticks;
	}
	transcript->ticks = ticks;
	transcript->words.count = TRF_LAST(&transcript->parts)->end =
		word - transcript->words.items;
}

size_t trf_transcript_read(const struct trf_transcript *transcript,
			   const struct trf_transcript_part *part,
			   struct trf_transcript_place *place, struct trf_call_event *events,
			   size_t capacity)
{
	const uint16_t *word = transcript->words.items + place->word;
	const uint16_t *end = transcript->words.items + part->end;
	uint64_t ticks = place->ticks;
	size_t count = 0;

	for (; count < capacity && word < end; count++) {
		if (*word % (1 << FORM_BITS) == WAIT)
			ticks += (uint64_t)(*word++ >> FORM_BITS) << TICK_BITS;

		unsigned form = *word % (1 << FORM_BITS);
		if (form == WHOLE) {
			memcpy(&events[count], word + 1, sizeof(*events));
			ticks = events[count].ticks;
			word += 1 + EVENT_WORDS;
			continue;
		}

		uint32_t has_more = word[1] >> LOW_BITS;
		ticks += *word >> FORM_BITS;
		events[count] = (struct trf_call_event){.ticks = ticks,
							.function = word[1] % HAS_MORE |
								    has_more * word[2] << LOW_BITS,
							.kind = form};
		word += 1 + (form == ENTRY) * (1 + has_more);
	}
	*place = (struct trf_transcript_place){word - transcript->words.items, ticks};
	return count;
}

void trf_transcript_free(struct trf_transcript *transcript)
{
	free(transcript->words.items);
	free(transcript->parts.items);
	*transcript = (struct trf_transcript){0};
}
