/* stepper FILE PROGRAM: lists the address of each instruction that the CPU completes for it. */
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct user_regs_struct registers;
	int status;
	long signal = 0;
	FILE *list = argc == 3 ? fopen(argv[1], "we") : NULL;
	pid_t child = list ? fork() : -1;

	if (child < 0)
		return 1;
	if (!child) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		_exit(execv(argv[2], argv + 2));
	}
	for (waitpid(child, &status, 0); WIFSTOPPED(status);) {
		long delivered = signal;

		ptrace(PTRACE_GETREGS, child, NULL, &registers);
		ptrace(PTRACE_SINGLESTEP, child, NULL, signal);
		waitpid(child, &status, 0);
		signal = WIFSTOPPED(status) && WSTOPSIG(status) != SIGTRAP ? WSTOPSIG(status) : 0;

		/* A step that meets a signal or enters its handler runs nothing. */
		if (signal || delivered)
			continue;

		/* Each round of a rep prefix is a step too, and only the last one counts. */
		unsigned long long ip = registers.rip;
		if (ptrace(PTRACE_GETREGS, child, NULL, &registers) || registers.rip != ip ||
		    (ptrace(PTRACE_PEEKTEXT, child, ip, NULL) & 0xff) != 0xf3)
			fprintf(list, "%llx\n", ip);
	}
	return status != 0;
}
