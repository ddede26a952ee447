# Symbols as hand-written assembly has them. test_symbols.c knows every size.
	.file "layout.s"
	.macro function name, size
	.type \name, @function
\name:	.fill \size, 1, 0x90
	.size \name, \size
	.endm

	.text
	.globl _start
_start:
local_label:
	.fill 3, 1, 0x90
up_to_frame:
	.fill 5, 1, 0x90
	.cfi_startproc
	.fill 7, 1, 0x90
	.cfi_endproc
	.fill 2, 1, 0xcc

	.type with_label, @function
with_label:
	.fill 4, 1, 0x90
inner_label:
	.fill 4, 1, 0x90
	.size with_label, 8

	.type outer, @function
outer:	.fill 2, 1, 0x90
	function nested, 3
	.fill 4, 1, 0x90
	.size outer, 9

	.globl __lib_take, give
	.weak take, cede
	function __lib_take, 6
	.set take, __lib_take
	.set t, __lib_take
	function give, 6
	.set cede, give

	function helper, 10
	function _ZN4core3fmt5write17h0123456789abcdefE, 1

	.section .text.unlikely, "ax"
	function helper.cold, 1
	function __lib_take.cold.12, 2
	function orphan.cold, 3
	function give.colder, 4

	.data
	.type table, @object
table:	.fill 16
	.size table, 16
up_to_section_end:
	.fill 24

	.section .note.GNU-stack, "", @progbits
