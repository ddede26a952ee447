/* The runtime as one flat image that runs at any address. Code and data share no page. */
ENTRY(image_start)
SECTIONS {
	. = 0;
	.text : { *(.text.start) *(.text*) *(.rodata*) }
	. = ALIGN(4096);
	.data : { *(.data*) *(.got*) }
	.bss : { *(.bss*) *(COMMON) }
	. = ALIGN(4096);
	image_end = .;
	.rela.dyn : { *(.rela*) }
	/DISCARD/ : { *(.eh_frame*) *(.note*) *(.comment) *(.sframe) }
}
ASSERT(SIZEOF(.rela.dyn) == 0, "nothing relocates the runtime, so its data can hold no address")
