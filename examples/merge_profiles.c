/* merge_profiles INPUT...: the sum of any inputs, as folded stacks. They load on all cores. */
#include <tracefold/tracefold.h>

static enum trf_status load(void *paths, size_t index, struct trf_profile **profile,
			    struct trf_error *error)
{
	return trf_profile_load(((char **)paths)[index], NULL, profile, error);
}

int main(int argc, char **argv)
{
	const struct trf_merge_source inputs = {
		.size = sizeof(inputs), .count = argc - 1, .context = argv + 1, .load = load};
	const struct trf_export_options folded = {.size = sizeof(folded), .format = "folded"};
	struct trf_error error = {.message = "usage: merge_profiles INPUT..."};
	struct trf_profile *sum = NULL;
	bool failed = argc < 2 || trf_profile_merge_source(&inputs, NULL, &sum, &error) ||
		      trf_write_export(sum, &folded, stdout, &error);

	if (failed) {
		trf_write_text(error.message, stderr);
		fputc('\n', stderr);
	}
	trf_profile_free(sum);
	return failed;
}
