/* The program and the libraries at a place, as gdb wants them described. */
#ifndef TRF_DEBUGGER_IMAGES_H
#define TRF_DEBUGGER_IMAGES_H

#include "process.h"

#include <stdio.h>

/* Which files are where. Equal lists have equal marks. */
struct image_marks {
	uint64_t program, all;
};

enum trf_status mark_images(struct place place, struct image_marks *marks);

/* The program's path, the XML list of libraries, and the auxiliary vector. */
enum trf_status write_program(struct place place, FILE *stream);
enum trf_status write_libraries(struct place place, bool with_loader, FILE *stream);
enum trf_status write_auxiliary_vector(struct place place, FILE *stream);

void write_xml_text(const char *text, FILE *stream);

#endif
