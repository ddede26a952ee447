# What each thread of bench/per_cpu.py runs: one call of unit, which calls leaf in a loop.
	.text
	.macro function name
	.globl \name
	.type \name, @function
\name:
	.endm

	function _start
	call unit
	syscall
	.size _start, . - _start

	function unit
	call leaf
	dec %ecx
	jnz unit
	ret
	.size unit, . - unit

	function leaf
	ret
	.size leaf, . - leaf
