/* A runtime that reuses an address, and names its code in perf-PID.map in the working folder. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static FILE *map;

/* The code runs 2 * rounds + 4 instructions, in several blocks. */
static void generate_and_run(unsigned char *place, const char *name, int rounds)
{
	/* mov $rounds, %ecx; jmp 1f; 1: dec %ecx; jnz 1b; nop; ret */
	unsigned char code[] = {0xb9, 0, 0, 0, 0, 0xeb, 0, 0xff, 0xc9, 0x75, 0xfc, 0x90, 0xc3};

	memcpy(code + 1, &rounds, sizeof(rounds));
	memcpy(place, code, sizeof(code));
	if (name)
		fprintf(map, "%lx %zx %s\n", (unsigned long)place, sizeof(code), name);
	((void (*)(void))place)();
	fflush(map);
}

int main(void)
{
	unsigned char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[32];

	snprintf(path, sizeof(path), "perf-%d.map", getpid());
	map = fopen(path, "w");
	generate_and_run(page, "JS:first node_modules/@scope/a.js", 100000);
	generate_and_run(page + 64, "second", 200000);
	generate_and_run(page + 67, "third", 300000);
	generate_and_run(page + 128, NULL, 1000);
	return fclose(map);
}
