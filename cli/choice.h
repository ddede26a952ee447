/* An option that takes one of a few words. */
#ifndef TRF_CLI_CHOICE_H
#define TRF_CLI_CHOICE_H

struct choice {
	const char *words; /* "one|two|three", which is also what an error shows. */
	int index;
};

/* The target is a struct choice. */
const char *take_choice(void *choice, const char *value);

#endif
