/*
 * Calls a function in the way that its first argument names, and notes in the file `progress` how
 * far it has got. With LIBRARY defined, it is a library that has only the function.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef LIBRARY
#define handle handle_in_library
#endif

static jmp_buf escape;

static void note(const char *place, int number)
{
	FILE *file = fopen("machine/progress", "a");

	fprintf(file, "%s %d\n", place, number);
	fclose(file);
}

/* NOLINTNEXTLINE(clang-diagnostic-unknown-attributes): GCC builds this. */
__attribute__((noipa)) void handle(int number, int depth);

void handle(int number, int depth) /* NOLINT(misc-no-recursion) */
{
	if (depth < 0)
		longjmp(escape, 1);
	if (depth)
		handle(-number, depth - 1);
	note("end", number);
}

#ifndef LIBRARY
static void (*volatile handler)(int, int) = handle;
static volatile int rounds = 3, depth;

static void *serve(void *unused)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	for (int i = 1; i <= rounds; i++) {
		handler(i, depth);
		note("after", i);
		usleep(2000);
	}
	return unused;
}

int main(int count, char **words)
{
	const char *way = count > 1 ? words[1] : "";
	pthread_t thread;

	prctl(PR_SET_PTRACER,
	      PR_SET_PTRACER_ANY); /* With Yama, only ancestors may attach otherwise. */
	depth = !strcmp(way, "recursion");
	if (!strcmp(way, "library"))
		handler = dlsym(dlopen("./library.so", RTLD_NOW), "handle_in_library");
	if (!strcmp(way, "longjmp") && !setjmp(escape))
		handle(0, -1);
	if (!strcmp(way, "child") && fork())
		return wait(NULL) > 0 ? 7 : 1;
	if (!strcmp(way, "server"))
		rounds = 20000;
	if (!strcmp(way, "thread") || !strcmp(way, "server")) {
		pthread_create(&thread, NULL, serve, NULL);
		pthread_join(thread, NULL);
	} else {
		serve(NULL);
	}
	return 7;
}
#endif
