/* Calls a function of its own 10 times, and then one that it has written: 52 instructions in all. */
	.globl	_start
	.type	_start, @function
_start:	mov	$10, %ebx
1:	call	work
	dec	%ebx
	jnz	1b
	mov	$9, %eax		/* mmap */
	mov	$4096, %esi
	mov	$7, %edx
	mov	$0x22, %r10d
	syscall
	movw	$0xc390, (%rax)		/* nop; ret */
	call	*%rax
	mov	$60, %eax		/* exit */
	syscall
	.size	_start, . - _start

	.type	work, @function
work:	ret
	.size	work, . - work

	.section .note.GNU-stack, "", @progbits
