/*
 * The end of code that a thread runs in the middle of the program's: it sets the signal mask, loads
 * the registers that system calls change, and jumps. It changes no flag and touches no stack. Its
 * data is a struct farewell at \data.
 */
#include <sys/syscall.h>

.macro	farewell data
	mov	$2, %edi		/* SIG_SETMASK */
	lea	\data(%rip), %rsi
	mov	$0, %edx
	mov	$8, %r10d
	mov	$SYS_rt_sigprocmask, %eax
	syscall
	mov	\data + 8(%rip), %rax
	mov	\data + 16(%rip), %rcx
	mov	\data + 24(%rip), %rdx
	mov	\data + 32(%rip), %rsi
	mov	\data + 40(%rip), %rdi
	mov	\data + 48(%rip), %r10
	mov	\data + 56(%rip), %r11
	jmp	*\data + 64(%rip)
.endm
