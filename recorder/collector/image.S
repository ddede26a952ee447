#include "runtime/farewell.inc"
#include "runtime/layout.h"

	.section .rodata
	.globl	runtime_image, runtime_image_end, loader, loader_trap, loader_end
runtime_image:
	.incbin	RUNTIME_IMAGE
runtime_image_end:

/*
 * Runs in a program that has just been started, with no stack. It takes the image's size in memory
 * in %r12 and in the file in %r13, and its offset there in %r14. It stops at a trap, with the image
 * in %rbx, the bytes that were read in %r13, and the session in %rbp. If the collector has died
 * there is no trap, and it starts the program.
 */
loader:
	lea	loader_end + FAREWELL_BYTES(%rip), %rdi
	mov	$0x80002, %esi		/* O_RDWR | O_CLOEXEC */
	mov	$SYS_open, %eax
	syscall
	mov	%eax, %r15d

	/* The image goes a gigabyte below where the program's next mapping would. */
	xor	%edi, %edi
	mov	$4096, %esi
	mov	$7, %edx		/* PROT_READ | PROT_WRITE | PROT_EXEC */
	mov	$0x22, %r10d		/* MAP_PRIVATE | MAP_ANONYMOUS */
	mov	$SYS_mmap, %eax
	syscall
	mov	%rax, %rdi
	mov	$SYS_munmap, %eax
	syscall
	sub	$1 << 30, %rdi
	mov	%r12d, %esi
	mov	$SYS_mmap, %eax
	syscall
	mov	%rax, %rbx

	lea	(%rax,%r12), %rdi
	mov	%r14d, %esi
	mov	$3, %edx		/* PROT_READ | PROT_WRITE */
	mov	$1, %r10d		/* MAP_SHARED */
	mov	%r15d, %r8d
	mov	$SYS_mmap, %eax
	syscall
	mov	%rax, %rbp

	mov	%r15d, %edi
	mov	%rbx, %rsi
	mov	%r13d, %edx
	mov	%r14d, %r10d
	mov	$SYS_pread64, %eax
	syscall
	mov	%rax, %r13

	mov	$SYS_close, %eax
	syscall

	/* A new program ignores this signal, so only a tracer sees it. */
	mov	$SYS_getpid, %eax
	syscall
	mov	%eax, %edi
	mov	$23, %esi		/* SIGURG */
	mov	$SYS_kill, %eax
	syscall
loader_trap:
	farewell loader_end
loader_end:

	.section .note.GNU-stack, "", @progbits
