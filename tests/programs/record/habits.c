/* habits NAME: one thing that programs do with the kernel. It prints what it has found. */
#include <asm/prctl.h>
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { PAGE = 4096, MANY_THREADS = 2200 };

static int channel[2];
static sigjmp_buf way_out;
static volatile long seen;

static void handle(int signal, void (*handler)(int, siginfo_t *, void *), int flags)
{
	sigaction(signal,
		  &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags},
		  NULL);
}

static int is_blocked(int signal)
{
	sigset_t mask;

	sigprocmask(SIG_BLOCK, NULL, &mask);
	return sigismember(&mask, signal);
}

static void say_cleaned(void *text)
{
	puts(text);
}

static void *await_input(void *byte)
{
	pthread_cleanup_push(say_cleaned, "cleaned up");
	seen = read(channel[0], byte, 1);
	pthread_cleanup_pop(0);
	return NULL;
}

static void cancel(void)
{
	pthread_t thread;
	void *result;

	pthread_create(&thread, NULL, await_input, &result);
	usleep(10000);
	pthread_cancel(thread);
	pthread_join(thread, &result);
	printf("%d\n", result == PTHREAD_CANCELED);
}

static void feed(int signal, siginfo_t *info, void *context)
{
	(void)context;
	seen = write(channel[1], "x", signal == info->si_signo);
}

static void restart(void)
{
	for (int flags = 0; flags <= SA_RESTART; flags += SA_RESTART) {
		char byte;

		handle(SIGALRM, feed, flags);
		setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 50000}}, NULL);

		ssize_t size = read(channel[0], &byte, 1);
		printf("%zd %d\n", size, size < 0 && errno == EINTR && read(channel[0], &byte, 1));
	}
}

static void show_masks(int signal, siginfo_t *info, void *context)
{
	printf("%d by %d: %d %d %d, then %d\n", signal, info->si_code, is_blocked(signal),
	       is_blocked(SIGUSR2), is_blocked(SIGBUS),
	       sigismember(&((ucontext_t *)context)->uc_sigmask, SIGUSR2));
}

static void masks(void)
{
	struct sigaction action;
	sigset_t all, none;

	sigfillset(&all);
	sigemptyset(&none);
	handle(SIGUSR1, show_masks, 0);
	handle(SIGBUS, show_masks, SA_RESETHAND | SA_NODEFER);
	sigprocmask(SIG_SETMASK, &all, NULL);
	raise(SIGUSR1);
	printf("%d\n", sigsuspend(&none));
	raise(SIGUSR1);
	printf("%d\n", ppoll(NULL, 0, NULL, &none));
	raise(SIGBUS);
	puts("held");
	sigprocmask(SIG_SETMASK, &none, NULL);
	sigaction(SIGBUS, NULL, &action);
	printf("%d\n", action.sa_handler == SIG_DFL);
}

static void escape(int signal, siginfo_t *info, void *context)
{
	stack_t stack;

	sigaltstack(NULL, &stack);
	seen = (long)info->si_addr;
	printf("%d by %d on %d at %d\n", signal, info->si_code, stack.ss_flags,
	       seen == ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP]);
	siglongjmp(way_out, 1);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static int descend(int depth)
{
	volatile char room[1000] = {(char)depth};

	return depth < 0 ? 0 : descend(depth + 1) + room[0];
}

static void faults(void)
{
	static char stack[1 << 16];
	char *page = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	sigaltstack(&(stack_t){stack, 0, sizeof(stack)}, NULL);
	for (int signal = SIGILL; signal <= SIGSEGV; signal++)
		handle(signal, escape, SA_ONSTACK);
	if (!sigsetjmp(way_out, 1))
		seen = descend(0);
	if (!sigsetjmp(way_out, 1))
		((void (*)(void))page)();
	munmap(page, PAGE);
	if (!sigsetjmp(way_out, 1))
		((void (*)(void))page)();
	if (!sigsetjmp(way_out, 1))
		__asm__ volatile("int3");
	if (!sigsetjmp(way_out, 1))
		__asm__ volatile(".byte 0x06");
}

static void spawn(void)
{
	pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */

	if (!child) {
		seen = 5; /* NOLINT(clang-analyzer-unix.Vfork): it shares our memory. */
		_exit(0);
	}
	printf("%ld %d\n", seen, posix_spawn(&child, "/none", NULL, NULL, (char *[]){NULL}, NULL));
	printf("%d\n", system("exit 3"));
}

static void *meet(void *barrier)
{
	pthread_barrier_wait(barrier);
	return NULL;
}

static void crowd(void)
{
	static pthread_t threads[MANY_THREADS];
	pthread_barrier_t barrier;
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 16);
	pthread_barrier_init(&barrier, NULL, MANY_THREADS);
	for (int i = 0; i < MANY_THREADS; i++)
		seen += !pthread_create(&threads[i], &small, meet, &barrier);
	for (int i = 0; i < MANY_THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("%ld\n", seen);
}

static void *spin(void *unused)
{
	for (;;)
		seen += seen % 3 ? 2 : 1;
	return unused;
}

static void exit_under_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, spin, NULL);
	while (seen < 1000)
		usleep(100);
}

static void trace_child(void)
{
	int status;
	pid_t child = fork();

	if (!child) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execl("/bin/sh", "sh", "-c", "exit 4", NULL);
	}
	waitpid(child, &status, 0);
	printf("%d\n", WSTOPSIG(status));
	ptrace(PTRACE_CONT, child, NULL, NULL);
	waitpid(child, &status, 0);
	printf("%d\n", WEXITSTATUS(status));
}

static void take_gs(void)
{
	long value = 42;

	handle(SIGUSR1, show_masks, 0);
	syscall(SYS_arch_prctl, ARCH_SET_GS, &value);
	__asm__ volatile("mov %%gs:0, %0" : "=r"(seen) : : "memory");
	printf("%ld\n", seen);
	raise(SIGUSR1);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} habits[] = {{"cancel", cancel},	   {"restart", restart},   {"masks", masks},
		      {"faults", faults},	   {"spawn", spawn},	   {"crowd", crowd},
		      {"exit", exit_under_thread}, {"trace", trace_child}, {"gs", take_gs}};

	for (size_t i = 0; argc == 2 && i < sizeof(habits) / sizeof(*habits); i++) {
		if (!strcmp(argv[1], habits[i].name) && !pipe(channel)) {
			habits[i].run();
			return 0;
		}
	}
	return 1;
}
