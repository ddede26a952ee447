#include "profile/start_up.h"

#include "base/text.h"

#include <fnmatch.h>

enum role { UNDECIDED, ORDINARY, STARTS, STARTS_RUST };

static const char *const patterns[] = {
	/* The C libraries of Linux and FreeBSD, and their kernels' own threads. */
	"_start", "_start_c", "_dl_start_user", "__libc_start*", "libc_start_main_stage2", "clone",
	"clone3", "__clone", "__clone3", "__GI___clone*", "start_thread", "thread_start",
	"ret_from_fork*", "kthread", "fork_trampoline", "fork_exit",
	/* C++ */
	"execute_native_thread_routine*",
	/* Rust */
	"std::sys*::__rust_begin_short_backtrace*", "std::sys::*::thread_start",
	"<std::sys::*::thread_start", "std::thread::*spawn_unchecked*", "std::panicking::try*",
	"std::panicking::catch_unwind*", "std::panic::catch_unwind*", "__rust_try",
	"core::ops::function::*call_once*",
	/* Go */
	"_rt0_*", "runtime.rt0_go*", "runtime.main", "runtime.goexit", "runtime.goexit.abi0",
	"runtime.mstart*"};

static enum role role_of(const struct trf_profile *profile, uint32_t function)
{
	const char *name = profile->functions.items[function].name;

	if (trf_text_after(name, "std::rt::lang_start"))
		return STARTS_RUST;
	for (size_t i = 0; i < TRF_COUNT(patterns); i++)
		if (*name == *patterns[i] && !fnmatch(patterns[i], name, 0))
			return STARTS;
	return ORDINARY;
}

/* A Rust program's "main" is the compiler's, and only calls the runtime. */
static bool is_main(const struct trf_profile *profile, uint32_t function)
{
	return !strcmp(profile->functions.items[function].name, "main");
}

bool *trf_paths_start_up(const struct trf_profile *profile)
{
	const struct trf_node *nodes = profile->paths.nodes.items;
	uint8_t *roles = calloc(profile->functions.count + 1, sizeof(*roles));
	bool *starts = roles ? calloc(profile->paths.nodes.count, sizeof(*starts)) : NULL;

	if (starts)
		starts[TRF_ROOT_PATH] = true;
	for (uint32_t path = 1; starts && path < profile->paths.nodes.count; path++) {
		struct trf_node node = nodes[path];
		uint8_t *role = &roles[node.function];

		if (!*role)
			*role = role_of(profile, node.function);
		if (*role == STARTS_RUST && node.parent &&
		    is_main(profile, nodes[node.parent].function))
			starts[node.parent] = starts[nodes[node.parent].parent];
		starts[path] = *role != ORDINARY && starts[node.parent];
	}
	free(roles);
	return starts;
}

size_t trf_start_up_length(const struct trf_profile *profile, const uint32_t *functions,
			   size_t count)
{
	size_t length = 0;

	while (length < count && (role_of(profile, functions[length]) != ORDINARY ||
				  (length + 1 < count && is_main(profile, functions[length]) &&
				   role_of(profile, functions[length + 1]) == STARTS_RUST)))
		length++;
	return length;
}
