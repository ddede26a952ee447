/* One recording from start to end: finding the programs, running the command, and summing up. */
#include "base/error.h"
#include "base/file.h"
#include "collector.h"
#include "launch.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define NO_LIMIT (UINT64_C(1) << 62)

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static const int forwarded_signals[] = {SIGHUP,	 SIGINT,  SIGQUIT, SIGTERM,
					SIGUSR1, SIGUSR2, SIGALRM};

/* For the signal handlers. */
static pid_t command_pid;
static struct session *open_session;

bool find_program(const char *name, char path[PATH_MAX])
{
	const char *folders = getenv("PATH");
	struct stat file;

	if (strchr(name, '/')) {
		snprintf(path, PATH_MAX, "%s", name);
		return !access(path, X_OK);
	}
	for (const char *folder = folders ? folders : "/bin:/usr/bin";; folder++) {
		int length = strcspn(folder, ":");

		snprintf(path, PATH_MAX, "%.*s%s%s", length, folder, length ? "/" : "", name);
		if (!stat(path, &file) && S_ISREG(file.st_mode) && !access(path, X_OK))
			return true;
		folder += length;
		if (!*folder)
			break;
	}
	errno = ENOENT;
	return false;
}

static enum trf_status find_plugin(char plugin[PATH_MAX], struct trf_error *error)
{
	static const char *const places[] = {".", PLUGIN_FROM_COMMAND};
	char folder[PATH_MAX], path[2 * PATH_MAX];

	if (!realpath("/proc/self/exe", folder))
		return trf_fail(error, TRF_ERROR_IO, "cannot read /proc/self/exe: %m");
	*strrchr(folder, '/') = 0;
	for (size_t i = 0; i < TRF_COUNT(places); i++) {
		snprintf(path, sizeof(path), "%s/%s/tracefold-qemu.so", folder, places[i]);
		if (!realpath(path, plugin))
			continue;
		if (strpbrk(plugin, ":;"))
			return trf_fail(error, TRF_ERROR_UNSUPPORTED,
					"%s: the loader takes no path with ':' or ';'", plugin);
		return TRF_OK;
	}
	return trf_fail(error, TRF_ERROR_IO, "the QEMU plug-in, %s, is missing", path);
}

static enum trf_status find_qemu(const char *name, char qemu[PATH_MAX], struct trf_error *error)
{
	char path[PATH_MAX];

	if (!find_program(name, path) || !realpath(path, qemu))
		return trf_fail(error, TRF_ERROR_IO,
				"cannot run %s: %m; install QEMU's user-mode emulator (on Debian, "
				"`apt install qemu-user`), or name it with --qemu",
				name);
	return TRF_OK;
}

/* System V memory needs no descriptor, and goes away with its last user. */
static enum trf_status create_session(struct collector *collector, struct trf_error *error)
{
	const struct recording *recording = collector->recording;
	int id = shmget(IPC_PRIVATE, sizeof(struct session), IPC_CREAT | SHM_NORESERVE | 0600);
	struct session *session = id < 0 ? NULL : shmat(id, NULL, 0);
	pthread_mutexattr_t robust;

	if (id >= 0)
		shmctl(id, IPC_RMID, NULL);
	if (!session || (intptr_t)session == -1)
		return trf_fail(error, TRF_ERROR_MEMORY, "cannot create shared memory: %m");
	collector->session = session;
	collector->session_id = id;
	pthread_mutexattr_init(&robust);
	pthread_mutexattr_setpshared(&robust, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&session->alive, &robust);
	pthread_mutex_lock(&session->alive);
	session->psb_period = recording->psb_period;
	session->instruction_limit = recording->instructions ? recording->instructions : UINT64_MAX;
	session->compresses_returns = !recording->no_return_compression;
	session->counts = recording->truth || recording->instructions;
	session->budget = recording->limit ? TRF_MIN(recording->limit, NO_LIMIT) : NO_LIMIT;
	TRF_TRY(find_qemu(recording->qemu, session->qemu, error));
	return find_plugin(session->plugin, error);
}

static enum trf_status find_command(const char *name, char path[PATH_MAX], struct program *program,
				    int *wait_status, struct trf_error *error)
{
	enum program_kind kind =
		find_program(name, path) ? program_resolve(path, program) : PROGRAM_INVALID;

	if (kind == PROGRAM_INVALID && errno == ENOEXEC) { /* A script with no #! line. */
		kind = program_resolve("/bin/sh", program);
		program->words[program->word_count++] = path;
		program->words[program->word_count++] = "sh";
	}
	if (kind == PROGRAM_EMULATED)
		return TRF_OK;
	*wait_status = W_EXITCODE(
		kind == PROGRAM_INVALID && errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, 0);
	return trf_fail(error, TRF_ERROR_IO, "cannot run %s: %s", name,
			kind == PROGRAM_INVALID
				? strerror(errno)
				: "it is set-id, unreadable or not a 64-bit x86 program");
}

static void on_signal(int signal, siginfo_t *info, void *context)
{
	int saved = errno;

	(void)context;
	if (signal == SIGCHLD)
		open_session->doorbell++;
	else if (info->si_code <= 0 && info->si_pid != command_pid)
		kill(command_pid, signal); /* What a terminal sends has reached the command too. */
	errno = saved;
}

static pid_t start_command(struct collector *collector, const struct program *program)
{
	struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
	struct sigaction child_action;
	sigset_t all, before;

	open_session = collector->session;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	sigaction(SIGCHLD, &action, &child_action);
	command_pid = fork();
	if (!command_pid) {
		sigaction(SIGCHLD, &child_action, NULL);
		sigprocmask(SIG_SETMASK, &before, NULL);
		program_launch(program, collector->recording->command, environ, collector->session,
			       collector->session_id);
		collector->recording->say("error: cannot run %s: %m", collector->session->qemu);
		_exit(EXIT_CANNOT_RUN);
	}
	for (size_t i = 0; command_pid > 0 && i < TRF_COUNT(forwarded_signals); i++)
		sigaction(forwarded_signals[i], &action, NULL);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return command_pid;
}

/* Returns false if QEMU ends first. No instruction runs until the first request is served. */
static bool await_plugin(struct session *session, pid_t pid)
{
	for (;;) {
		unsigned rings = session->doorbell;

		if (session->slots_used)
			return true;
		if (waitpid(pid, NULL, WNOHANG))
			return false;
		session_wait(&session->doorbell, rings);
	}
}

static enum trf_status blame_qemu(const char *qemu, const char *program, struct trf_error *error)
{
	static const char call[] = "qemu_plugin_register_vcpu_tb_trans_cb";
	struct trf_file file;
	bool lacks_plugins = trf_file_open(qemu, &file, NULL) == TRF_OK && file.size > SELFMAG &&
			     !memcmp(file.data, ELFMAG, SELFMAG) &&
			     !memmem(file.data, file.size, call, sizeof(call));

	trf_file_close(&file);
	if (lacks_plugins)
		return trf_fail(error, TRF_ERROR_UNSUPPORTED,
				"%s cannot load plug-ins, as no static build can; use --qemu to "
				"name one that was configured with --enable-plugins",
				qemu);
	return trf_fail(error, TRF_ERROR_UNSUPPORTED,
			"%s stopped before the first instruction of %s, for the reason above; the "
			"plug-in needs a QEMU from 7.2 to 10 that takes interface version 1 or 2",
			qemu, program);
}

static void serve_command(struct collector *collector, pid_t pid, int *wait_status)
{
	for (;;) {
		unsigned rings = collector->session->doorbell;

		collector_serve(collector);
		if (waitpid(pid, wait_status, WNOHANG))
			return;
		session_wait(&collector->session->doorbell, rings);
	}
}

/* The command's id is free for another process, and the file is about to be finished. */
static void stop_forwarding(void)
{
	for (size_t i = 0; i < TRF_COUNT(forwarded_signals); i++)
		signal(forwarded_signals[i], SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
}

static enum trf_status create_outputs(struct collector *collector, struct trf_error *error)
{
	const char *truth = collector->recording->truth;

	collector->truth = truth ? fopen(truth, "we") : NULL;
	if (truth && !collector->truth)
		return trf_fail(error, TRF_ERROR_IO, "cannot write %s: %m", truth);
	return perf_file_create(&collector->file, collector->recording, error);
}

/* An earlier recording stays in its place until it is sure that there will be a new one. */
static enum trf_status supervise(struct collector *collector, const struct program *program,
				 int *wait_status, struct trf_error *error)
{
	pid_t pid = start_command(collector, program);

	if (pid < 0)
		return trf_fail(error, TRF_ERROR_IO, "cannot start a process: %m");
	if (!await_plugin(collector->session, pid))
		return blame_qemu(collector->session->qemu, program->path, error);

	enum trf_status status = create_outputs(collector, error);
	if (status == TRF_OK) {
		serve_command(collector, pid, wait_status);
	} else {
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
	}
	return status;
}

static void sum_up(const struct collector *collector, unsigned still_running)
{
	const struct recording *recording = collector->recording;
	const struct session *session = collector->session;

	if (session->hit_limit)
		recording->say("warning: the recording stopped at its --limit");
	if (session->threads_missed)
		recording->say("warning: %u threads were not recorded: more than %d ran at once",
			       session->threads_missed, SESSION_SLOTS);
	if (session->lacks_registers)
		recording->say("warning: this QEMU's registers cannot be read, so the trace is not "
			       "exact around signals");
	if (still_running)
		recording->say("warning: threads that outlive the command go on unrecorded: %u",
			       still_running);
	recording->say("wrote %s (%.2f MiB, %u thread%s)", recording->output,
		       (double)collector->file.size / (1 << 20), collector->stream_count,
		       collector->stream_count == 1 ? "" : "s");
	if (*collector->keeper.jit_folder)
		recording->say("its generated code is in %s", collector->keeper.jit_folder);
}

static enum trf_status record(struct collector *collector, int *wait_status,
			      struct trf_error *error)
{
	char path[PATH_MAX];
	struct program program;

	TRF_TRY(find_command(*collector->recording->command, path, &program, wait_status, error));
	TRF_TRY(create_session(collector, error));

	enum trf_status status = supervise(collector, &program, wait_status, error);
	stop_forwarding();
	TRF_TRY(status);

	unsigned still_running = collector_finish(collector);
	TRF_TRY(perf_file_close(&collector->file, error));
	sum_up(collector, still_running);
	return TRF_OK;
}

enum trf_status record_emulated(const struct recording *recording, int *wait_status,
				struct trf_error *error)
{
	struct collector *collector = calloc(1, sizeof(*collector));

	if (!collector)
		return trf_no_memory(error);
	collector->recording = recording;
	collector->keeper.file = &collector->file;
	collector->tail.capacity = recording->last;

	enum trf_status status = record(collector, wait_status, error);
	if (collector->truth && fclose(collector->truth) && status == TRF_OK)
		status = trf_fail(error, TRF_ERROR_IO, "cannot write %s: %m", recording->truth);
	if (collector->session) {
		pthread_mutex_unlock(&collector->session->alive);
		shmdt(collector->session);
	}
	free(collector);
	return status;
}
