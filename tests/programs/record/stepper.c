/* stepper PROGRAM: prints the address of each instruction that it completes on the real CPU. */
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
	pid_t child = argc == 2 ? fork() : -1;

	if (!child) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		_exit(execv(argv[1], argv + 1));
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
			printf("%llx\n", ip);
	}
	return status != 0;
}
