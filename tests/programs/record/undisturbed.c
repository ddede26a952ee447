/*
 * Threads in every state that attaching and leaving must not disturb. It prints "ready", and runs
 * until its input ends. A thread that notices anything ends the process with a message.
 * With an argument, only the threads that wait are started.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#if __has_include(<sys/rseq.h>)
#include <sys/rseq.h>
#endif

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition))
#define APART __attribute__((noinline))

enum { NAP_MS = 300, LATE_MS = 5000 };

static int ending[2], handler_gate[2];
static atomic_bool is_over;
static sem_t started, finish, delivered;
static pthread_t signalled, signal_waiter, masked_waiter;
static _Thread_local char alternate[1 << 16];

static void fail(const char *condition)
{
	printf("failed: %s (errno %d)\n", condition, errno);
	fflush(stdout);
	_exit(1);
}

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static APART void in_read(void)
{
	char byte;

	CHECK(read(ending[0], &byte, 1) == 0);
}

static APART void in_futex(void)
{
	CHECK(!sem_wait(&finish));
}

static APART void in_epoll(void)
{
	struct epoll_event event = {.events = EPOLLIN};
	int set = epoll_create1(EPOLL_CLOEXEC);

	epoll_ctl(set, EPOLL_CTL_ADD, ending[0], &event);
	CHECK(epoll_wait(set, &event, 1, -1) == 1);
}

static APART void in_sigwait(void)
{
	sigset_t all, before;

	sigfillset(&all);
	sigdelset(&all, SIGCHLD);
	signal_waiter = pthread_self();
	pthread_sigmask(SIG_BLOCK, &all, &before);
	CHECK(sigwaitinfo(&all, NULL) == SIGHUP);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static APART void in_sigsuspend(void)
{
	sigset_t mask;

	sigemptyset(&mask);
	sigaddset(&mask, SIGCHLD);
	masked_waiter = pthread_self();
	sigsuspend(&mask);
	CHECK(is_over);
}

/* A sleep that started anew at each attaching would never end while those follow each other. */
static APART void in_sleep(void)
{
	while (!is_over) {
		long start = now_ms();

		CHECK(!nanosleep(&(struct timespec){.tv_nsec = NAP_MS * 1000000L}, NULL));
		CHECK(now_ms() - start >= NAP_MS && now_ms() - start < LATE_MS);
	}
}

static APART void in_poll(void)
{
	while (!is_over) {
		long start = now_ms();

		CHECK(!poll(NULL, 0, NAP_MS));
		CHECK(now_ms() - start >= NAP_MS && now_ms() - start < LATE_MS);
	}
}

static void on_signal(int signal)
{
	char here;

	CHECK(&here > alternate && &here < alternate + sizeof(alternate));
	if (signal == SIGUSR1)
		CHECK(read(handler_gate[0], &here, 1) >= 0);
	if (signal == SIGRTMIN)
		sem_post(&delivered);
}

static APART void after_handler(void)
{
	in_read();
}

static APART void in_handler(void)
{
	raise(SIGUSR1);
	after_handler();
}

static APART void with_vectors(void)
{
	for (long value = 1; !is_over; value++) {
		long rounds = 100000, low, high;

		__asm__ volatile("movq %3, %%xmm7; punpcklqdq %%xmm7, %%xmm7; stc\n"
				 "1: dec %0; jnz 1b\n"
				 "movq %%xmm7, %1; psrldq $8, %%xmm7; movq %%xmm7, %2; adc $0, %0"
				 : "+&r"(rounds), "=&r"(low), "=&r"(high)
				 : "r"(value)
				 : "xmm7", "cc");
		CHECK(low == value && high == value && rounds == 1);
		usleep(value % 8 ? 0 : 1000);
	}
}

/* The file has "mov $1, %eax; ret". Run as it is now, it has a branch. */
int patched(void);
__asm__(".text; .type patched, @function; patched: mov $1, %eax; ret; .skip 8; .size patched, 14");

static void patch(void)
{
	static const char code[] = "\x31\xc0\x74\x01\xc3\xb0\x02\xc3";
	int memory = open("/proc/self/mem", O_RDWR);

	CHECK(pwrite(memory, code, 8, (off_t)patched) == 8);
	close(memory);
}

static void *briefly(void *argument)
{
	CHECK(patched() == 2);
	return argument;
}

static APART void starting_threads(void)
{
	for (pthread_t thread; !is_over; usleep(500))
		CHECK(!pthread_create(&thread, NULL, briefly, NULL) && !pthread_join(thread, NULL));
}

static APART void starting_programs(void)
{
	for (int status; !is_over; usleep(10000)) {
		pid_t child = fork();

		if (!child)
			_exit(execl("/bin/true", "true", NULL));
		CHECK(waitpid(child, &status, 0) == child && !status);
	}
}

/* Each signal must come exactly once. */
static APART void sending_signals(void)
{
	for (; !is_over; usleep(200)) {
		CHECK(sem_trywait(&delivered));
		pthread_kill(signalled, SIGRTMIN);
		CHECK(!sem_wait(&delivered));
	}
}

static APART void taking_signals(void)
{
	in_read();
}

static void *run(void *function)
{
	stack_t stack = {.ss_sp = alternate, .ss_size = sizeof(alternate)};
	sigset_t before = {0}, after = {0};

	sigaltstack(&stack, NULL);
	pthread_sigmask(SIG_BLOCK, NULL, &before);
	sem_post(&started);
	((void (*)(void))function)();
	pthread_sigmask(SIG_BLOCK, NULL, &after);
	sigaltstack(NULL, &stack);
	CHECK(stack.ss_sp == alternate && !memcmp(&before, &after, sizeof(before)));
#ifdef RSEQ_SIG
	const struct rseq *area = (void *)((char *)__builtin_thread_pointer() + __rseq_offset);
	CHECK(!__rseq_size || (int)area->cpu_id >= 0);
#endif
	return NULL;
}

int main(int count, char **arguments)
{
	void (*functions[])(void) = {
		taking_signals,	  in_read,	     in_futex,	     in_epoll, in_sigwait,
		in_sigsuspend,	  in_handler,	     in_sleep,	     in_poll,  with_vectors,
		starting_threads, starting_programs, sending_signals};
	struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_RESTART};
	size_t started_count = count > 1 ? 7 : sizeof(functions) / sizeof(*functions);
	pthread_t threads[sizeof(functions) / sizeof(*functions)];
	sigset_t blocked, pending;

	(void)arguments;
	patch();
	CHECK(!pipe2(ending, O_CLOEXEC) && !pipe2(handler_gate, O_CLOEXEC));
	sigaction(SIGUSR1, &action, NULL);
	sigaction(SIGUSR2, &action, NULL);
	sigaction(SIGRTMIN, &action, NULL);
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGUSR2);
	sigaddset(&blocked, SIGWINCH);
	sigaddset(&blocked, SIGCHLD);
	pthread_sigmask(SIG_BLOCK, &blocked, NULL);
	raise(SIGWINCH);
	for (size_t i = 0; i < started_count; i++) {
		pthread_create(&threads[i], NULL, run, functions[i]);
		sem_wait(&started);
		signalled = threads[0];
	}
	usleep(20000);
	puts("ready");
	fflush(stdout);
	/* A byte of input lets the handler return. */
	for (char byte; (errno = 0, read(0, &byte, 1) == 1);)
		CHECK(write(handler_gate[1], &byte, 1) == 1);
	CHECK(!errno);
	is_over = true;
	for (size_t i = started_count; i-- > 7;)
		pthread_join(threads[i], NULL);
	close(ending[1]);
	close(handler_gate[1]);
	sem_post(&finish);
	pthread_kill(signal_waiter, SIGHUP);
	pthread_kill(masked_waiter, SIGUSR2);
	for (size_t i = 0; i < 7; i++)
		pthread_join(threads[i], NULL);
	CHECK(!sigpending(&pending) && sigismember(&pending, SIGWINCH));
	CHECK(!sigaction(SIGRTMIN, NULL, &action) && action.sa_handler == on_signal);
	puts("undisturbed");
}
