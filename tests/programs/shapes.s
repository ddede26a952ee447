# Small shapes of code for traces that are written by hand.
	.text
	.macro function name
	.globl \name
	.type \name, @function
\name:
	.endm

	function _start		# _start calls a, which calls b, which calls c; then it calls d.
	call a
after_a:
	call d
after_d:
	syscall
	.size _start, . - _start

	function a
	call b
after_b:
	ret
	.size a, . - a

	function b
	call c
after_c:
	ret
	.size b, . - b

	function c		# Two instructions a turn.
	dec %ecx
c_branch:
	jnz c
c_return:
	ret
	.size c, . - c

	function d
	nop
	ret
	.size d, . - d

	function line		# One byte an instruction, so line + n is the nth.
	.rept 40
	nop
	.endr
	jmp *%rax
	.size line, . - line

	function spin
	nop
	pause
	jmp spin
	.size spin, . - spin

	function abyss		# A recursion with no condition.
	nop
	call abyss
	.size abyss, . - abyss

	function plunge
	call abyss
	.size plunge, . - plunge

	function system
	ptwrite %eax
after_ptwrite:
	mov %rax, %cr3
	nop
	sysretq
enter_guest:
	vmlaunch
	.size system, . - system

	function wide		# LLDB gets all of these wrong.
	vpcmpeqb %ymm10, %ymm11, %ymm12
	vpsubsb %ymm10, %ymm11, %ymm12
	vpsubsw %zmm1, %zmm2, %zmm3
	lock incl (%rax)
	movl $0x1234, 8(%rsp)
	ljmp *(%rax)
	.size wide, . - wide

	function modes		# One instruction in 64-bit code, and two in 32-bit code.
	.byte 0x48, 0x90
	jmp *%rax
	.size modes, . - modes

	function undefined
	nop
	.byte 0x06
	.size undefined, . - undefined
