#include "collector/repeatable.h"

#include "base/error.h"
#include "shared/cpu_level.h"

#include <signal.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

static struct cpu_features real_features(void)
{
	struct cpu_features real = {0};
	unsigned unused;

	__get_cpuid(1, &unused, &unused, &real.leaf1_ecx, &real.leaf1_edx);
	__get_cpuid_count(7, 0, &unused, &real.leaf7_ebx, &unused, &unused);
	__get_cpuid(0x80000001, &unused, &unused, &real.extended_ecx, &real.extended_edx);
	real.xcr0 = real.leaf1_ecx & bit_OSXSAVE ? read_xcr0() : 0;
	return real;
}

static bool has_level(unsigned level)
{
	struct cpu_features real = real_features(), wanted = features_of_level(level);

	return !(wanted.leaf1_ecx & ~real.leaf1_ecx || wanted.leaf1_edx & ~real.leaf1_edx ||
		 wanted.leaf7_ebx & ~real.leaf7_ebx || wanted.extended_ecx & ~real.extended_ecx ||
		 wanted.xcr0 & ~real.xcr0);
}

static bool has_larger_registers(void)
{
	unsigned xsave_bytes = 0, unused;

	__get_cpuid_count(0xd, 0, &unused, &xsave_bytes, &unused, &unused);
	return xsave_bytes > SHOWN_XSAVE_BYTES ||
	       getauxval(AT_MINSIGSTKSZ) > SHOWN_SIGNAL_STACK_BYTES;
}

enum trf_status repeatable_check(const struct recording *recording, struct trf_error *error)
{
	unsigned level = recording->cpu_level, best = level, size;
	struct rlimit space;

	if (!level)
		return TRF_OK;
	while (best > 1 && !has_level(best))
		best--;
	if (best < level)
		return trf_fail(error, TRF_ERROR_UNSUPPORTED,
				"this CPU lacks x86-64-v%u; record both sides of a comparison with "
				"--cpu-level x86-64-v%u",
				level, best);
	if (has_larger_registers())
		return trf_fail(error, TRF_ERROR_UNSUPPORTED,
				"this CPU has more registers than --repeatable leaves room for");
	if (!getrlimit(RLIMIT_AS, &space) && space.rlim_cur != RLIM_INFINITY)
		return trf_fail(
			error, TRF_ERROR_UNSUPPORTED,
			"--repeatable reserves terabytes of addresses, though no memory, so "
			"it needs `ulimit -v unlimited`");
	if (prctl(PR_SET_MM, PR_SET_MM_MAP_SIZE, &size, 0L, 0L))
		return trf_fail(
			error, TRF_ERROR_UNSUPPORTED,
			"--repeatable cannot fix addresses here: prctl(PR_SET_MM_MAP): %m; it "
			"needs a kernel with CONFIG_CHECKPOINT_RESTORE");
	return TRF_OK;
}

static int compare_variables(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

/* The order of the options does not matter, as the variables are sorted. */
static bool fix_environment(const struct variable_list *chosen)
{
	static char fixed[][40] = {"HOME=/nonexistent", "PATH=/usr/local/bin:/usr/bin:/bin",
				   "TZ=UTC0"};
	size_t count = 0;
	bool has_memory = !clearenv();

	for (size_t i = 0; i < TRF_COUNT(fixed); i++)
		has_memory &= !putenv(fixed[i]);
	for (size_t i = 0; i < chosen->count; i++)
		has_memory &= !putenv((char *)chosen->all[i]);
	while (has_memory && environ[count])
		count++;
	if (has_memory)
		qsort(environ, count, sizeof(*environ), compare_variables);
	return has_memory;
}

bool repeatable_prepare_command(const struct recording *recording)
{
	sigset_t none;

	if (!recording->cpu_level)
		return true;
	/* Shells and CI runners ignore some signals, and runtimes look. nohup must still work. */
	for (int number = 1; number < NSIG; number++)
		if (number != SIGHUP)
			signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	return fix_environment(&recording->variables);
}

void repeatable_finish(struct collector *collector)
{
	const struct recording *recording = collector->recording;
	bool is_random = collector->session->has_random_addresses;

	if (!recording->cpu_level)
		return;
	perf_file_add_note(&collector->file, "repeatable: x86-64-v%u%s", recording->cpu_level,
			   is_random ? ", but with random addresses" : "");
	if (is_random)
		recording->say("warning: a program's addresses could not be fixed, as under "
			       "`ulimit -v`, so its count may vary");
}
