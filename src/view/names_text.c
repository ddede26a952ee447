#include "view/names_text.h"

bool trf_names_text_init(struct trf_names_text *names, const struct trf_profile *profile,
			 const char *reserved)
{
	*names = (struct trf_names_text){
		.offsets = calloc(profile->functions.count + 1, sizeof(*names->offsets))};
	trf_out_room(&names->text, 1);
	for (size_t i = 0; names->offsets && i < profile->functions.count; i++) {
		trf_out_name(&names->text, profile->functions.items[i].name, reserved);
		names->offsets[i + 1] = trf_out_size(&names->text);
	}
	return names->offsets && !names->text.failure;
}

void trf_names_text_free(struct trf_names_text *names)
{
	free(names->offsets);
	trf_out_finish(&names->text, NULL);
}
