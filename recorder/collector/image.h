/* What the collector puts into a program at its start. */
#ifndef TRF_RECORDER_COLLECTOR_IMAGE_H
#define TRF_RECORDER_COLLECTOR_IMAGE_H

#include <stdint.h>

extern const uint8_t runtime_image[], runtime_image_end[];

/* The code that loads the runtime. A struct farewell and the session's path must follow it. */
extern const uint8_t loader[], loader_trap[], loader_end[];

#endif
