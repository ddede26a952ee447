#include "source/pt/packets/config.h"

#include <string.h>

/* From Intel's specification updates. Models are bytes of a string. */
static const struct {
	unsigned family;
	const char *models;
	unsigned errata;
} affected[] = {
	{6, "\x3d\x47\x4f\x56", TRF_BDM64},
	{6, "\x4e\x5e\x8e\x9e\xa5\xa6", TRF_SKD007 | TRF_SKD022},
	{6, "\x55\x6a\x6c\x8f\xad\xae\xcf", TRF_SKD022 | TRF_SKZ84},
	{6, "\x66\x7d\x7e\x8c\x8d\x97\x9a\xa7\xa8\xaa\xac\xb5\xb7\xba\xbd\xbf\xc5\xc6\xcc\xd5",
	 TRF_SKD022},
	{18, "\x01\x03", TRF_SKD022},
	{19, "\x01", TRF_SKD022 | TRF_SKZ84},
};

unsigned trf_pt_errata(unsigned family, unsigned model)
{
	for (size_t i = 0; i < TRF_COUNT(affected); i++)
		if (family == affected[i].family && model && model <= UINT8_MAX &&
		    strchr(affected[i].models, (int)model))
			return affected[i].errata;
	return 0;
}
