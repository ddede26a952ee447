/*
 * Which map is which object. The runtime calls the program 0, and numbers each library that was
 * linked with -fxray-shared as its constructor runs. A log has only the numbers.
 */
#ifndef TRF_SOURCE_XRAY_OBJECTS_H
#define TRF_SOURCE_XRAY_OBJECTS_H

#include "source/xray/names.h"

/* Numbers the maps that the user has not, or warns that it cannot. False if memory ran out. */
bool trf_xray_number_objects(struct trf_xray_names *names, struct trf_trace *trace);

#endif
