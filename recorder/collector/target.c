#include "target.h"

#include "base/error.h"
#include "runtime/layout.h"

#include <errno.h>
#include <linux/futex.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { TEXT_BYTES = 8192, START_TIME_FIELD = 22 };

/* The text is empty if the file cannot be read. */
static const char *read_text(const char *path, char text[TEXT_BYTES])
{
	FILE *file = fopen(path, "re");

	text[file ? fread(text, 1, TEXT_BYTES - 1, file) : 0] = 0;
	if (file)
		fclose(file);
	return text;
}

static const char *read_own_text(pid_t pid, const char *name, char text[TEXT_BYTES])
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return read_text(path, text);
}

/* @p name has the newline before it, and the tab after it. */
static const char *field(const char *status, const char *name)
{
	const char *found = strstr(status, name);

	return found ? found + strlen(name) : "";
}

static long number(const char *status, const char *name)
{
	return strtol(field(status, name), NULL, 10);
}

enum trf_status target_refuse(pid_t pid, struct trf_error *error, const char *format, ...)
{
	char cause[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(cause, sizeof(cause), format, arguments);
	va_end(arguments);
	return trf_fail(error, TRF_ERROR_UNSUPPORTED, "cannot attach to process %d: %s", pid,
			cause);
}

enum trf_status target_refuse_by_errno(pid_t pid, int cause, struct trf_error *error)
{
	char status[TEXT_BYTES], text[TEXT_BYTES];
	long scope = strtol(read_text("/proc/sys/kernel/yama/ptrace_scope", text), NULL, 10);
	long user = number(read_own_text(pid, "status", status), "\nUid:\t");
	long tracer = number(status, "\nTracerPid:\t");

	if (!*status || target_has_ended(pid))
		return target_refuse(pid, error, "it has ended");
	if (cause == EINTR)
		return target_refuse(
			pid, error,
			"one of its threads does not stop; it may be waiting for a disk, or in vfork()");
	if (cause != EPERM && cause != EACCES)
		return target_refuse(pid, error, "%s", strerror(cause));
	if (tracer && tracer != getpid())
		return target_refuse(pid, error,
				     "process %ld is already tracing it, as a debugger does",
				     tracer);
	if (user != geteuid() && geteuid())
		return target_refuse(pid, error,
				     "it belongs to user %ld; record as that user, or as root",
				     user);
	if (scope >= 3)
		return target_refuse(
			pid, error,
			"kernel.yama.ptrace_scope is 3, which forbids ptrace until the next boot");
	if (scope && geteuid())
		return target_refuse(
			pid, error,
			"kernel.yama.ptrace_scope is %ld; record as root, or run `sysctl kernel.yama.ptrace_scope=0`",
			scope);
	return target_refuse(
		pid, error,
		"ptrace is not permitted; that takes CAP_SYS_PTRACE if the process has changed its user or is not dumpable, and a debugger may hold one of its threads");
}

bool target_read(pid_t pid, uint64_t address, void *bytes, size_t size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is another process's. */
	const struct iovec local = {bytes, size}, remote = {(void *)address, size};

	return process_vm_readv(pid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

bool target_has_ended(pid_t tid)
{
	char status[TEXT_BYTES];

	return strchr("ZX", *field(read_own_text(tid, "status", status), "\nState:\t"));
}

unsigned target_thread_count(pid_t pid)
{
	char status[TEXT_BYTES];

	return number(read_own_text(pid, "status", status), "\nThreads:\t");
}

time_t target_start_time(pid_t pid)
{
	char text[TEXT_BYTES];
	const char *at = strrchr(read_own_text(pid, "stat", text), ')');
	struct timespec uptime;

	for (int index = 2; at && index < START_TIME_FIELD; index++)
		at = strchr(at + 1, ' ');
	clock_gettime(CLOCK_BOOTTIME, &uptime);
	return time(NULL) - 1 -
	       (at ? uptime.tv_sec - strtol(at, NULL, 10) / sysconf(_SC_CLK_TCK) : 0);
}

bool is_session_mapping(const struct maps_line *line)
{
	return !line->range.offset && !strcmp(line->path, "/memfd:" SESSION_NAME " (deleted)");
}

bool is_image_mapping(const struct maps_line *line)
{
	return !strcmp(line->path, "/memfd:" IMAGE_NAME " (deleted)");
}

/* The id of the recorder whose session is open in the process, or 0. */
static pid_t find_recorder(pid_t pid, const maps_lines *lines)
{
	TRF_EACH(line, lines) {
		uint64_t session = line->range.start;
		uint32_t owner; /* A mutex starts with its futex, which has the owner's id. */
		bool is_closed;

		if (is_session_mapping(line) &&
		    target_read(pid, session + offsetof(struct session, alive), &owner,
				sizeof(owner)) &&
		    target_read(pid, session + offsetof(struct session, is_closed), &is_closed,
				1) &&
		    !is_closed && !(owner & FUTEX_OWNER_DIED) && owner)
			return (pid_t)(owner & FUTEX_TID_MASK);
	}
	return 0;
}

static bool shares_namespace(pid_t pid)
{
	struct stat own, other;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/ns/pid", pid);
	return stat("/proc/self/ns/pid", &own) || stat(path, &other) || own.st_ino == other.st_ino;
}

/* A container puts the same filters on all its processes, and the recorder lives with those. */
static bool has_own_filter(const char *status)
{
	char own[TEXT_BYTES];

	read_own_text(getpid(), "status", own);
	return number(status, "\nSeccomp:\t") &&
	       (number(status, "\nSeccomp:\t") != number(own, "\nSeccomp:\t") ||
		number(status, "\nSeccomp_filters:\t") != number(own, "\nSeccomp_filters:\t"));
}

static const char *find_obstacle(pid_t pid, const char *status)
{
	if (!*status)
		return "there is no such process";
	if (pid == getpid())
		return "it is the recorder itself";
	if (target_has_ended(pid))
		return number(status, "\nThreads:\t") > 1 ? "its main thread has ended"
							  : "it has ended";
	if (!*field(status, "\nVmSize:\t"))
		return "it is a thread of the kernel";
	if (*field(status, "\nState:\t") == 'T')
		return "it is stopped; send it SIGCONT first";
	if (has_own_filter(status))
		return "it has a seccomp filter, which could kill it for the recorder's system calls";
	if (!strncmp(field(status, "\nx86_Thread_features:\t"), "shstk", 5))
		return "it uses a shadow stack";
	return shares_namespace(pid) ? NULL
				     : "it is in another PID namespace; record from inside that";
}

enum trf_status target_check(pid_t pid, struct trf_error *error)
{
	char status[TEXT_BYTES];
	const char *obstacle = find_obstacle(pid, read_own_text(pid, "status", status));
	maps_lines lines;

	if (obstacle)
		return target_refuse(pid, error, "%s", obstacle);
	if (number(status, "\nTgid:\t") != pid)
		return target_refuse(pid, error, "it is a thread of process %ld",
				     number(status, "\nTgid:\t"));
	if (!maps_read(pid, &lines))
		return target_refuse_by_errno(pid, errno, error);

	pid_t recorder = find_recorder(pid, &lines);
	maps_free(&lines);
	return recorder ? target_refuse(pid, error, "process %d is already recording it", recorder)
			: TRF_OK;
}
