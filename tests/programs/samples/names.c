/* Never run: made-up logs use its symbols. Each of PROGRAM, LIBRARY and the rest is one file. */
#define BODY __asm__ volatile(".fill 48, 1, 0x90")
#define FUNCTION(name)                                                                             \
	void name(void);                                                                           \
	void name(void)                                                                            \
	{                                                                                          \
		BODY;                                                                              \
	}

#if defined PROGRAM
FUNCTION(main)
FUNCTION(parse)
FUNCTION(render)
FUNCTION(checksum)
FUNCTION(dispatch)
FUNCTION(walk)
FUNCTION(größe_計算)
FUNCTION(a_function_whose_name_is_longer_than_a_narrow_terminal)
#elif defined LIBRARY
FUNCTION(copy)
FUNCTION(hash)
#elif defined RTLD
FUNCTION(rtld_first)
FUNCTION(rtld_start)
FUNCTION(rtld_lookup)
#elif defined KERNEL
FUNCTION(syscall_entry)
FUNCTION(sys_read)
#else
FUNCTION(mod_read)
char mod_table[100] = {1};
__attribute__((section(".text.late"), aligned(64))) void mod_late(void);
FUNCTION(mod_late)
#endif
