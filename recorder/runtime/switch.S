/* Passing between translated code, the runtime and the kernel. */
#include "farewell.inc"
#include "layout.h"

#include <sys/syscall.h>

.macro	label name
	.globl	\name
	.hidden	\name
\name:
.endm

/* All but %rsp, and %r11, whose place the log has in translated code. */
.macro	each_register action
	\action	%r8, THREAD_R8
	\action	%r9, THREAD_R9
	\action	%r10, THREAD_R10
	\action	%r12, THREAD_R12
	\action	%r13, THREAD_R13
	\action	%r14, THREAD_R14
	\action	%r15, THREAD_R15
	\action	%rdi, THREAD_RDI
	\action	%rsi, THREAD_RSI
	\action	%rbp, THREAD_RBP
	\action	%rbx, THREAD_RBX
	\action	%rdx, THREAD_RDX
	\action	%rax, THREAD_RAX
	\action	%rcx, THREAD_RCX
.endm

.macro	save register, offset
	mov	\register, \offset(%rsp)
.endm

.macro	load register, offset
	mov	\offset(%rsp), \register
.endm

/* The runtime's stack lies just below the struct thread. */
.macro	switch_to_runtime
	mov	%rsp, %gs:THREAD_RSP
	mov	%gs:THREAD_SELF, %rsp
	each_register save
	pushf
	popq	THREAD_FLAGS(%rsp)
	cld
	mov	%rsp, %rdi
.endm

/* Takes the number in %rdi and the arguments at %rsi. */
.macro	load_system_call
	mov	%rdi, %rax
	mov	(%rsi), %rdi
	mov	16(%rsi), %rdx
	mov	24(%rsi), %r10
	mov	32(%rsi), %r8
	mov	40(%rsi), %r9
	mov	8(%rsi), %rsi
.endm

	.section .text.start, "ax"
label	image_start
	.quad	image_end - image_start
	jmp	1f
	.org	IMAGE_ENTRY
	lea	boot_stack + BOOT_STACK_BYTES(%rip), %rsp
	call	start_program

/* %rdi is the thread's struct arrival. A signal may come until it has left the program's stack. */
1:	mov	%rdi, %rbx
	mov	%rsi, %rbp
	mov	$2, %edi		/* SIG_SETMASK */
	lea	all_signals(%rip), %rsi
	xor	%edx, %edx
	mov	$8, %r10d
	mov	$SYS_rt_sigprocmask, %eax
	syscall
	mov	%rbx, %rsp
	mov	%rbx, %rdi
	mov	%rbp, %rsi
	cld
	call	start_arrived
all_signals:
	.quad	-1

	.lcomm	boot_stack, BOOT_STACK_BYTES
	.text

/* From an exit of translated code, which has saved the log and put its struct exit in %r11. */
label	enter_runtime
	switch_to_runtime
	mov	%r11, %rsi
	call	dispatch_exit
resume:	mov	%rax, THREAD_RESUME(%rsp)
	pushq	THREAD_FLAGS(%rsp)
	popf
	each_register load
	mov	THREAD_LOG(%rsp), %r11
	mov	THREAD_RSP(%rsp), %rsp
	jmp	*%gs:THREAD_RESUME

/* From a table or a landing. The target is in %r10; the program's %r10 and %rcx are saved. */
.macro	missed kind
	mov	%r10, %gs:THREAD_RIP
	mov	%r11, %gs:THREAD_LOG
	mov	%gs:THREAD_R10, %r10
	mov	%gs:THREAD_RCX, %rcx
	switch_to_runtime
	mov	$\kind, %esi
	call	dispatch_miss
	jmp	resume
.endm

label	missed_return
	mov	%r10, -8(%rsp)
	missed	0

label	missed_jump
	missed	1

/* Drops whatever the runtime was doing, and goes on from the thread's registers. */
label	restart_runtime
	mov	%gs:THREAD_SELF, %rsp
	mov	%rsp, %rdi
	call	dispatch_anew
	jmp	resume

/* Only iret can set the flags, the stack and the address at once, with no store to that stack. */
label	run_natively
	mov	%ss, %eax
	push	%rax
	pushq	THREAD_RSP(%rdi)
	pushq	THREAD_FLAGS(%rdi)
	mov	%cs, %eax
	push	%rax
	pushq	THREAD_RIP(%rdi)
	mov	%rdi, %r11
.macro	load_by_r11 register, offset
	mov	\offset(%r11), \register
.endm
	each_register load_by_r11
	mov	THREAD_R11(%r11), %r11
	iretq

/* Each thread that leaves gets a copy. Its first call unmaps the thread's own memory. */
label	farewell_code
	syscall
	farewell 1f
label	farewell_code_end
1:

/* Calls the function in %rsi with the thread in %rdi, on that thread's stack. */
label	call_on_own_stack
	mov	%rdi, %rsp
	call	*%rsi

/* Loads the vector state of a signal's frame at %rdi, with the components in %rsi; or 0 if old. */
label	load_vector_state
	mov	%esi, %eax
	mov	%rsi, %rdx
	shr	$32, %rdx
	test	%rsi, %rsi
	jz	1f
	xrstor64 (%rdi)
	ret
1:	fxrstor64 (%rdi)
	ret

label	return_from_signal
	mov	%rdi, %rsp
label	signal_restorer
	mov	$SYS_rt_sigreturn, %eax
	syscall

label	raise_for_frame
	ud2

label	unmap_and_exit
	mov	$SYS_munmap, %eax
	syscall
	mov	%rdx, %rdi
	mov	$SYS_exit, %eax
	syscall

/*
 * A signal that comes inside the window, or that makes the kernel restart the call, goes on at
 * call_interrupted. So the program never sleeps on a signal that it has not been given.
 */
label	system_call_for_program
	load_system_call
label	call_window_start
	cmpb	$0, %gs:THREAD_HAS_SIGNAL
	jne	call_interrupted
	syscall
label	call_window_end
	.quad	WAITING_SIGNATURE
label	call_interrupted
	mov	$INTERRUPTED, %rax
	ret

label	clone_into_runtime
	push	%rbx
	mov	%rdx, %rbx
	load_system_call
	syscall
	test	%rax, %rax
	jz	1f
	pop	%rbx
	ret
1:	mov	%rbx, %rdi
	call	start_cloned

label	copy_guarded
	mov	%rdx, %rcx
label	guarded_access
	rep movsb
label	guarded_end
	mov	%rcx, %rax
	ret

	.section .note.GNU-stack, "", @progbits
