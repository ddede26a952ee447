/* No C library, whose choices depend on the CPU: this takes one path natively and emulated. */
	.globl	_start
_start:	mov	$11, %edi		/* SIGSEGV */
	call	handle
	mov	$8, %edi		/* SIGFPE */
	call	handle
	mov	$10, %edi		/* SIGUSR1 */
	call	handle

	mov	$8, %edi
	call	fibonacci
	mov	$100, %edi		/* Deeper than the CPU's stack of returns. */
	call	descend
	call	1f			/* A call of length 0. */
1:	pop	%rax
	call	return_elsewhere
	ud2
landing:
	lea	-64(%rsp), %rdi
	mov	$20, %ecx
	rep stosb
	mov	$5, %ecx
2:	loop	2b
	lea	across_pages(%rip), %rax
	call	*%rax

	xor	%ebx, %ebx
	nop
	mov	(%rbx), %eax		/* Faults in mid-block; the handler skips 2 bytes. */
	nop
	div	%ebx
	nop

	mov	$39, %eax		/* getpid */
	syscall
	mov	%eax, %edi
	mov	$10, %esi
	mov	$62, %eax		/* kill */
	syscall
	xor	%edi, %edi
	mov	$60, %eax		/* exit */
	syscall

handle:	lea	action(%rip), %rsi
	xor	%edx, %edx
	mov	$8, %r10d
	mov	$13, %eax		/* rt_sigaction */
	syscall
	ret

handler:
	cmp	$10, %edi
	je	1f
	addq	$2, 168(%rdx)		/* The saved %rip. */
1:	ret

restore:
	mov	$15, %eax		/* rt_sigreturn */
	syscall

fibonacci:
	cmp	$2, %edi
	jb	1f
	dec	%edi
	push	%rdi
	call	fibonacci
	pop	%rdi
	dec	%edi
	jmp	fibonacci
1:	ret

descend:
	dec	%edi
	jz	1f
	call	descend
1:	nop
	ret

return_elsewhere:
	movq	$landing, (%rsp)
	ret

	.balign	4096
	.skip	4096 - 4
across_pages:
	nop
	movabs	$0x1122334455667788, %rax
	ret

	.data
action:	.quad	handler, 0x04000004, restore, 0	/* SA_RESTORER | SA_SIGINFO */

	.section .note.GNU-stack, "", @progbits
