/* Each way to start a process or a program. The exit status is 7 if all went well. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char *child_words[] = {"another name", "child", NULL};

static void expect_exit(pid_t child, int expected)
{
	int status;

	if (waitpid(child, &status, 0) != child || status != W_EXITCODE(expected, 0))
		exit(1);
}

static void *replace_process(void *unused)
{
	execv("/proc/self/exe", child_words);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	pid_t child;

	if (argc > 1)
		return strcmp(argv[0], child_words[0]) ? 1 : 7;
	if (!(child = fork()))
		_exit(3);
	expect_exit(child, 3);
	posix_spawn(&child, argv[0], NULL, NULL, child_words, NULL);
	expect_exit(child, 7);
	if (!(child = fork()))
		_exit(fexecve(open(argv[0], O_RDONLY | O_CLOEXEC), child_words, child_words));
	expect_exit(child, 7);
	if (!execv("/no such program", child_words) || errno != ENOENT)
		return 1;
	pthread_create(&thread, NULL, replace_process, NULL);
	pause();
}
