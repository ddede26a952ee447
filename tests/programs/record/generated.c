/* Code that is written at run time, replaced, inherited by a child, and patched into a file's. */
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, ALL_ACCESS = PROT_READ | PROT_WRITE | PROT_EXEC };

int patched(void);
__asm__(".text\n.globl patched\npatched: mov $1, %eax\nret\n");

static int run(void *place, const char *code, size_t size)
{
	memcpy(place, code, size);
	return ((int (*)(void))place)();
}

#define RUN(place, code) run(place, code, sizeof(code) - 1)

int main(int argc, char **argv)
{
	char *page = mmap(NULL, 2 * PAGE, ALL_ACCESS, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *text = (char *)patched;
	int sum = patched();

	/* xor %eax, %eax; 1: inc %eax; cmp $9, %eax; jne 1b; ret */
	sum += RUN(page, "\x31\xc0\xff\xc0\x83\xf8\x09\x75\xf9\xc3");
	/* call 1f; ret; 1: xor %eax, %eax; ret */
	sum += RUN(page + 128, "\xe8\x01\0\0\0\xc3\x31\xc0\xc3");
	sum += RUN(page + PAGE - 3, "\xb8\0\0\0\0\xc3"); /* mov $0, %eax, across two pages; ret */
	/* nop; mov $2, %eax; ret */
	sum += RUN(page, "\x90\xb8\x02\0\0\0\xc3");
	/* nop; movb $4, 1(%rip), which changes the next instruction; mov $0, %eax; ret */
	sum += RUN(page + 64, "\x90\xc6\x05\x01\0\0\0\x04\xb8\0\0\0\0\xc3");
	if (!fork()) {
		int result = ((int (*)(void))page)();

		_exit(argc > 1 ? execv(argv[1], argv + 1) : result);
	}
	wait(NULL);

	mprotect(text - (uintptr_t)text % PAGE, 2 * PAGE, ALL_ACCESS);
	sum += RUN(text, "\x31\xc0\x90\xff\xc0\xc3"); /* xor %eax, %eax; nop; inc %eax; ret */
	sum += RUN(text, "\xb8\x01\0\0\0\xc3");	      /* As it was. */
	if (argc > 1 && sum == 18)
		execv(argv[1], argv + 1);
	return sum != 18;
}
