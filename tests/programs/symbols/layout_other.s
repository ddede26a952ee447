# A second local function named helper, with a cold part of its own.
	.file "layout_other.s"
	.text
	.type helper, @function
helper:	.fill 20, 1, 0x90
	.size helper, 20

	.section .text.unlikely, "ax"
	.type helper.cold, @function
helper.cold:
	.fill 2, 1, 0x90
	.size helper.cold, 2

	.section .note.GNU-stack, "", @progbits
