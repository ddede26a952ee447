/*
 * One target for each parser. A target is a folder that tests/fuzz/seeds.py makes: sound inputs in
 * seeds/, and the files that its parser needs around it. Bytes take the place of one file there.
 */
#ifndef TRF_FUZZ_TARGET_H
#define TRF_FUZZ_TARGET_H

#include <tracefold/tracefold.h>

struct target {
	const char *name;
	const char *file;  /* What the bytes become. */
	const char *input; /* What is opened. */
	const char
		*format; /* How the name of the bytes' format starts; NULL if they are no input. */
	struct trf_code code[2];
	/* If set, the file is a copy of the ELF file `bare`, and the bytes are this section of it.
	 */
	const char *section;
	size_t record_size; /* If all of its records have one size. */
	bool is_text;
	bool is_live; /* It can also be read as it is written. */
};

extern const struct target targets[]; /* Ends with a NULL name. */

/* Goes into the folder of the target with this name, under @p root. Exits on failure. */
const struct target *target_enter(const char *root, const char *name);
void target_write(const struct target *target, const void *bytes, size_t size);
struct trf_open_options target_options(const struct target *target);

#endif
