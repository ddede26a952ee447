#include "input.h"
#include "output.h"

#include <string.h>
#include <sys/ioctl.h>

static struct trf_top_options settings = {.size = sizeof(settings)};

static const struct option_spec options[] = {
	{"threshold", 0, "PERCENT", "Leave out calls that cost this or less (default: 0.5)",
	 take_percent, &settings.threshold_percent, &settings.has_threshold},
	{"skiplink", 0, NULL, "Show a dot for frames whose own cost is below it", take_flag,
	 &settings.skiplink, NULL},
	{0},
};

static enum trf_status view(struct trf_trace *trace, FILE *stream, struct trf_error *error)
{
	struct trf_profile *profile;
	struct winsize window;
	enum trf_status status = make_profile(trace, &profile, error);

	if (ioctl(fileno(stream), TIOCGWINSZ, &window) == 0)
		settings.width = window.ws_col;
	if (status == TRF_OK)
		status = trf_write_top(profile, &settings, stream, error);
	trf_profile_free(profile);
	return status;
}

static int run(char **operands)
{
	return show(*operands, view);
}

const struct command top_command = {
	.name = "top",
	.operands = "[FILE]",
	.summary = "The critical call chains, heaviest first",
	.examples = "  tracefold top perf.data\n"
		    "  tracefold top --metric time --threshold 2 --skiplink\n",
	.groups = {options, profile_options, thread_options, output_options, input_options},
	.max_operands = 1,
	.run = run,
};
