/* Makes itself a process that cannot be attached to, prints "ready", and waits for its input's end.
 */
#include <asm/prctl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int count, char **arguments)
{
	struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);

	if (count > 1 && !strcmp(arguments[1], "traced"))
		ptrace(PTRACE_TRACEME, 0, 0L, 0L);
	else if (count > 1 && !strcmp(arguments[1], "gs"))
		syscall(SYS_arch_prctl, ARCH_SET_GS, &allow);
	else if (!prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L))
		prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &allow});
	puts("ready");
	fflush(stdout);
	return getchar() != EOF;
}
