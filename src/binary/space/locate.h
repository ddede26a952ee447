/* Finding a module's file on this machine, and refusing one that is not the file that ran. */
#ifndef TRF_BINARY_SPACE_LOCATE_H
#define TRF_BINARY_SPACE_LOCATE_H

#include "binary/space/module.h"

/* Opens module->binary, or says why not in module->problem. */
enum trf_module_state trf_locate(struct trf_module *module);

/* Whether a file that the user gave has the name or the build id of @p module. */
bool trf_locate_stands_in(const struct trf_module *supplied, const struct trf_module *module);

/* Refuses an empty file, and an ELF file for another processor. */
enum trf_status trf_locate_check_machine(const struct trf_module *module, struct trf_error *error);

#endif
