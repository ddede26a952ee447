/* Patches a function, and then unmaps a page of code below it. */
#include <sys/mman.h>

enum { PAGE = 4096, RETURN = 0xc3 };

__asm__(".text\n"
	".balign 4096\nhole: ret\n"
	".balign 4096\npatched: nop; nop; nop; ret\n"
	".balign 256\nuntouched: ret\n"
	".balign 4096");
extern unsigned char hole[], patched[], untouched[];

int main(void)
{
	mprotect(patched, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC);
	*patched = RETURN;
	mprotect(patched, PAGE, PROT_READ | PROT_EXEC);
	((void (*)(void))patched)();
	munmap(hole, PAGE);
	((void (*)(void))untouched)();
	((void (*)(void))patched)();
	return 0;
}
