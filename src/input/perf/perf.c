#include "input/format.h"

static bool recognises(const struct trf_file *file)
{
	(void)file;
	return false;
}

const struct trf_format trf_perf_format = {"perf.data", "data", recognises, NULL, false};
