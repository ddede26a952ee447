/* System calls whose results would differ: random bytes, and the number of cores. */
#include "repeatable.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>

enum { LONGEST_PATH = 64 };

/* Linux numbers /dev/random 1:8, and /dev/urandom 1:9. */
enum { RANDOM_DEVICE = 0x108, URANDOM_DEVICE = 0x109 };

/* Programs that find no cgroup look for no quota of CPU time. */
static const struct fixed_file {
	char path[LONGEST_PATH], text[96]; /* A file with no text is absent. */
} fixed_files[] = {
	{"/sys/devices/system/cpu/online", "0\n"},
	{"/sys/devices/system/cpu/possible", "0\n"},
	{"/sys/devices/system/cpu/present", "0\n"},
	{"/sys/kernel/mm/transparent_hugepage/hpage_pmd_size", "2097152\n"},
	{"/proc/cpuinfo",
	 "processor\t: 0\nvendor_id\t: GenuineIntel\nphysical id\t: 0\ncore id\t\t: 0\ncpu cores\t: 1\n\n"},
	{"/proc/self/cgroup", ""},
};

/* SplitMix64. Each thread has its own stream, so the order of threads does not change it. */
static uint64_t next_random(struct thread *thread)
{
	uint64_t value = thread->random_state += UINT64_C(0x9e3779b97f4a7c15);

	value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
	return value ^ value >> 31;
}

static void replace_bytes(struct thread *thread, uint64_t address, size_t size)
{
	for (size_t done = 0; done < size; done += sizeof(uint64_t)) {
		uint64_t word = next_random(thread);

		write_program(address + done, &word, TRF_MIN(size - done, sizeof(word)));
	}
}

/* The kernel runs the call first, so that it checks the arguments. */
static long read_random(struct thread *thread, long number, const long arguments[6])
{
	long result = pass_to_kernel(thread, number, arguments);
	size_t left = result > 0 ? result : 0;
	struct iovec part;

	if (number != SYS_readv) {
		replace_bytes(thread, arguments[number != SYS_getrandom], left);
		return result;
	}
	for (uint64_t at = arguments[1]; left && read_program(&part, at, sizeof(part));
	     at += sizeof(part)) {
		size_t size = TRF_MIN(left, part.iov_len);

		replace_bytes(thread, (uintptr_t)part.iov_base, size);
		left -= size;
	}
	return result;
}

static bool is_random_device(long descriptor)
{
	struct stat file = {0};

	return !SYSTEM(fstat, descriptor, (long)&file) && S_ISCHR(file.st_mode) &&
	       (file.st_rdev == RANDOM_DEVICE || file.st_rdev == URANDOM_DEVICE);
}

static long open_text(const char *text, long flags)
{
	if (!*text)
		return -ENOENT;

	long file = SYSTEM(memfd_create, (long)"tracefold", flags & O_CLOEXEC ? MFD_CLOEXEC : 0);
	if (!is_error(file))
		SYSTEM(pwrite64, file, (long)text, length_of(text), 0);
	return file;
}

static bool open_fixed_file(uint64_t path_address, long flags, long *result)
{
	char path[LONGEST_PATH] = "";

	if (flags & (O_ACCMODE | O_DIRECTORY | O_PATH))
		return false;
	read_program(path, path_address, sizeof(path)); /* It may end before a page that faults. */
	for (size_t i = 0; i < TRF_COUNT(fixed_files); i++) {
		if (!memcmp(path, fixed_files[i].path, length_of(fixed_files[i].path) + 1)) {
			*result = open_text(fixed_files[i].text, flags);
			return true;
		}
	}
	return false;
}

static long get_affinity(const long arguments[6])
{
	const uint64_t first_only = 1;
	uint32_t size = arguments[1];

	if (!size || size % sizeof(first_only))
		return -EINVAL;
	return write_program(arguments[2], &first_only, sizeof(first_only))
		       ? (long)sizeof(first_only)
		       : -EFAULT;
}

/* The real mask stays, as it may not have the one core that is shown. */
static long set_affinity(const long arguments[6])
{
	uint8_t first = 0;

	if ((uint32_t)arguments[1] && !read_program(&first, arguments[2], sizeof(first)))
		return -EFAULT;
	return first & 1 ? 0 : -EINVAL;
}

/* Its two results are the core and the node. */
static long get_cpu(const long arguments[6])
{
	const uint32_t first = 0;

	for (int i = 0; i < 2; i++)
		if (arguments[i] && !write_program(arguments[i], &first, sizeof(first)))
			return -EFAULT;
	return 0;
}

static void prepare_for_limit(struct thread *thread, long resource, uint64_t address)
{
	uint64_t limit = RLIM_INFINITY;

	if ((int)resource == RLIMIT_AS && address && read_program(&limit, address, sizeof(limit)) &&
	    limit != RLIM_INFINITY) {
		lock_space(thread);
		release_filled_addresses();
		unlock_space();
	}
}

bool answer_system_call(struct thread *thread, long number, const long arguments[6], long *result)
{
	switch ((int)number) {
	case SYS_read:
	case SYS_pread64:
	case SYS_readv:
		if (!is_random_device(arguments[0]))
			return false;
		/* fall through */
	case SYS_getrandom:
		*result = read_random(thread, (int)number, arguments);
		return true;
	case SYS_open:
		return open_fixed_file(arguments[0], arguments[1], result);
	case SYS_openat:
		return open_fixed_file(arguments[1], arguments[2], result);
	case SYS_sched_getaffinity:
		*result = get_affinity(arguments);
		return true;
	case SYS_sched_setaffinity:
		*result = set_affinity(arguments);
		return true;
	case SYS_getcpu:
		*result = get_cpu(arguments);
		return true;
	case SYS_setrlimit:
		prepare_for_limit(thread, arguments[0], arguments[1]);
		return false;
	case SYS_prlimit64:
		prepare_for_limit(thread, arguments[1], arguments[2]);
		return false;
	case SYS_fork:
	case SYS_vfork:
	case SYS_clone:
	case SYS_clone3: /* Children that all drew the same numbers would choose the same names. */
		thread->child_random_state = next_random(thread);
		return false;
	case SYS_execve:
	case SYS_execveat:
		thread->slot->random_state = thread->random_state;
		return false;
	default:
		return false;
	}
}
