/*
 * Runs in a thread of a running program. It maps two new files, one for the runtime and one for the
 * session, which the collector opens through /proc while they have descriptors. Nobody need watch:
 * it goes back to the program by itself. A struct injection_data follows it.
 */
#include "runtime/farewell.inc"
#include "runtime/layout.h"

.macro	map_new_file name, place, protection, flags
	lea	\name(%rip), %rdi
	mov	$1, %esi		/* MFD_CLOEXEC */
	mov	$SYS_memfd_create, %eax
	syscall
	mov	%eax, %r8d
	mov	\place(%rip), %rdi
	mov	\place + 8(%rip), %rsi
	mov	$\protection, %edx
	mov	$\flags, %r10d
	mov	$SYS_mmap, %eax
	syscall
	mov	%r8d, %edi
	mov	$SYS_close, %eax
	syscall
.endm

	.section .rodata
	.globl	injection, injection_end
injection:
	mov	$0, %r9d
	map_new_file image_name, (data + FAREWELL_BYTES + 16), 7, 0x4002 /* MAP_PRIVATE | MAP_NORESERVE */
	map_new_file session_name, (data + FAREWELL_BYTES + 32), 3, 1	 /* MAP_SHARED */
	mov	data + FAREWELL_BYTES(%rip), %r8
	mov	data + FAREWELL_BYTES + 8(%rip), %r9
	farewell data
image_name:
	.asciz	IMAGE_NAME
session_name:
	.asciz	SESSION_NAME
injection_end:
data:

	.section .note.GNU-stack, "", @progbits
