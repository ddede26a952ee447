/* changing NAME: a way in which code changes under a program. It prints what the code returned. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, ALL_ACCESS = PROT_READ | PROT_WRITE | PROT_EXEC, CALLS = 800 };

int copied(void);
__asm__(".text\n.balign 4096\n.type copied, @function\n"
	"copied: mov $1000, %eax\n1: dec %eax\njnz 1b\nret\n.size copied, . - copied\n.balign 4096");

static long call(void *code)
{
	return ((int (*)(void))code)();
}

/* As many nops as the value has in its low bits, so that each version takes another path. */
static void write_function(uint8_t *at, int value)
{
	memset(at, 0x90, value % 8);
	at += value % 8;
	*at = 0xb8;
	memcpy(at + 1, &value, sizeof(value));
	at[5] = 0xc3;
}

static uint8_t *map(size_t size, int protection)
{
	return mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static long through_second_mapping(void)
{
	int file = memfd_create("code", 0);
	long sum = ftruncate(file, PAGE);
	uint8_t *writable = mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, file, 0);
	uint8_t *runnable = mmap(NULL, PAGE, PROT_EXEC, MAP_SHARED, file, 0);

	for (int value = 0; value < 20; value++) {
		write_function(writable, value);
		sum += call(runnable);
	}
	return sum;
}

/* So much is dropped that the recorder must empty its cache. */
static long by_protection(void)
{
	uint8_t *code = map(2 * (size_t)PAGE, PROT_NONE);
	long sum = 0;

	for (int value = 0; value < 300; value++) {
		mprotect(code, 2 * (size_t)PAGE, PROT_READ | PROT_WRITE);
		for (size_t i = 0; i < CALLS; i++) {
			code[5 * i] = 0xe8;
			memcpy(code + 5 * i + 1, &(int){PAGE - 5 * ((int)i + 1)}, 4);
		}
		code[5 * (size_t)CALLS] = 0xc3;
		write_function(code + PAGE, value);
		mprotect(code, 2 * (size_t)PAGE, PROT_READ | PROT_EXEC);
		sum += call(code);
	}
	return sum;
}

static void *call_between(void *barrier)
{
	static long sum;
	uint8_t *code = *(uint8_t **)((pthread_barrier_t *)barrier + 1);

	for (int round = 0; round < 50; round++) {
		pthread_barrier_wait(barrier);
		sum += call(code);
		pthread_barrier_wait(barrier);
	}
	return &sum;
}

static long by_another_thread(void)
{
	struct {
		pthread_barrier_t barrier;
		uint8_t *code;
	} shared = {.code = map(PAGE, ALL_ACCESS)};
	pthread_t thread;
	void *sum;

	pthread_barrier_init(&shared.barrier, NULL, 2);
	pthread_create(&thread, NULL, call_between, &shared);
	for (int value = 0; value < 50; value++) {
		write_function(shared.code, value);
		call(shared.code);
		pthread_barrier_wait(&shared.barrier);
		pthread_barrier_wait(&shared.barrier);
	}
	pthread_join(thread, &sum);
	return *(long *)sum;
}

/* As a loader does that moves the text to huge pages. */
static long in_place(void)
{
	uint8_t *copy = memcpy(map(PAGE, PROT_READ | PROT_WRITE), (void *)copied, PAGE);

	mprotect(copy, PAGE, PROT_READ | PROT_EXEC);
	mremap(copy, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, (void *)copied);
	return copied();
}

/* The operand is as far away as it can be, which is too far for a copy of the code. */
static long far_operand(void)
{
	const size_t distance = (1U << 31) - PAGE;
	uint8_t *code = map(distance + PAGE, PROT_NONE);
	/* mov X(%rip), %eax; add X(%rip), %r11d; mov X(%rip), %esi; add %esi, %eax; jmp *X(%rip) */
	static const char text[] =
		"\x8b\x05....\x44\x03\x1d....\x8b\x35....\x01\xf0\xff\x25....\xc3";

	mprotect(code, PAGE, ALL_ACCESS);
	mprotect(code + distance, PAGE, PROT_READ | PROT_WRITE);
	memcpy(code, text, sizeof(text));
	for (const char *at = text; (at = strstr(at, "....")); at += 4) {
		size_t end = at + 4 - text;

		memcpy(code + end - 4, &(uint32_t){distance - end + (at[-1] == 0x25 ? 8 : 0)}, 4);
	}
	memcpy(code + distance, (uintptr_t[]){21, (uintptr_t)code + sizeof(text) - 2}, 16);
	return call(code);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		long (*run)(void);
	} ways[] = {{"second", through_second_mapping},
		    {"protection", by_protection},
		    {"thread", by_another_thread},
		    {"place", in_place},
		    {"far", far_operand}};

	for (size_t i = 0; argc == 2 && i < sizeof(ways) / sizeof(*ways); i++)
		if (!strcmp(argv[1], ways[i].name))
			return printf("%ld\n", ways[i].run()) < 0;
	return 1;
}
