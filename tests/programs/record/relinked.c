/*
 * Generated pages that call each other and the binary directly, while their callees are replaced by
 * longer and shorter ones. A child inherits the pages, and replaces others.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, PAGES = 6, NOP = 0x90, CALL = 0xe8, RET = 0xc3 };

static _Alignas(PAGE) uint8_t pages[PAGES][PAGE]; /* Within a call's reach of the binary. */

void leaf(void);
__asm__(".text\n.globl leaf\n.type leaf, @function\nleaf: ret\n.size leaf, 1\n");

static uint8_t *put_call(uint8_t *at, uintptr_t target)
{
	int32_t distance = (int32_t)(target - (uintptr_t)(at + 5));

	*at = CALL;
	memcpy(at + 1, &distance, sizeof(distance));
	return at + 5;
}

static void write_page(size_t page, size_t nops)
{
	uint8_t *at = (uint8_t *)memset(pages[page], NOP, nops) + nops;

	at = put_call(at, (uintptr_t)leaf);
	if (page + 1 < PAGES)
		at = put_call(at, (uintptr_t)pages[page + 1]);
	*at = RET;
}

/* NOLINTNEXTLINE(clang-diagnostic-unknown-attributes): GCC builds this. */
__attribute__((noipa)) static void run(unsigned seed, int changes)
{
	while (changes--) {
		for (int calls = rand_r(&seed) % 8 ? 3 : 300; calls--;)
			((void (*)(void))pages)();

		size_t page = 1 + rand_r(&seed) % (PAGES - 1);
		write_page(page, rand_r(&seed) % 20);
	}
}

int main(void)
{
	if (mmap(pages, sizeof(pages), PROT_READ | PROT_WRITE | PROT_EXEC,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
		return EXIT_FAILURE;
	for (size_t page = 0; page < PAGES; page++)
		write_page(page, page);
	run(1, 20);
	run(fork() ? 2 : 3, 60);
	wait(NULL);
	return EXIT_SUCCESS;
}
