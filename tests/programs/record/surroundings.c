/* Prints what a repeatable recording fixes: in itself, in a child, and after exec. */
#include <cpuid.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

static void print_random(void)
{
	unsigned long drawn = 0, direct = 0, scattered = 0;
	int device = open("/dev/urandom", O_RDONLY);

	if (getrandom(&drawn, 8, 0) != 8 || read(device, &direct, 8) != 8 ||
	    readv(device, &(struct iovec){&scattered, 8}, 1) != 8)
		exit(1);
	printf("random %lx\nrandom %lx\nrandom %lx\n", drawn, direct, scattered);
	fflush(stdout);
}

static void print_cpu(void)
{
	unsigned eax, ebx, ecx, edx;
	cpu_set_t cores;

	__cpuid(1, eax, ebx, ecx, edx);
	sched_getaffinity(0, sizeof(cores), &cores);
	printf("intel %d sse4.2 %d avx2 %d avx512 %d rdrand %d\n", !!__builtin_cpu_is("intel"),
	       !!__builtin_cpu_supports("sse4.2"), !!__builtin_cpu_supports("avx2"),
	       !!__builtin_cpu_supports("avx512f"), !!(ecx & bit_RDRND));
	printf("cores %d %ld %ld %d cache %ld vdso %lu\n", CPU_COUNT(&cores),
	       sysconf(_SC_NPROCESSORS_ONLN), sysconf(_SC_NPROCESSORS_CONF), sched_getcpu(),
	       sysconf(_SC_LEVEL3_CACHE_SIZE), getauxval(AT_SYSINFO_EHDR));
}

/* Some libraries read the vector from /proc, and then the memory that it points to. */
static void check_auxiliary_file(void)
{
	unsigned long entry[2];
	int file = open("/proc/self/auxv", O_RDONLY);

	while (read(file, entry, sizeof(entry)) == sizeof(entry))
		if ((entry[0] == AT_BASE || entry[0] == AT_PHDR) && entry[1] != getauxval(entry[0]))
			exit(2);
}

/* Recent kernels would align both. */
static void check_large_mappings(void)
{
	enum { LARGE = 4 << 20, ODD = LARGE + 4096 };
	char *first = mmap(NULL, ODD, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (mmap(NULL, LARGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != first - LARGE)
		exit(3);
}

int main(int count, char **arguments)
{
	volatile char deep[4 << 20];
	void *block = malloc(1);

	deep[0] = 0;
	check_auxiliary_file();
	check_large_mappings();
	print_cpu();
	printf("addresses %p %p %p %p %p %p\n", (void *)main, (void *)puts, (void *)deep, block,
	       mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), arguments[1]);
	free(block);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the vector has addresses as numbers. */
	printf("seed %lx ignores %d\n", *(unsigned long *)getauxval(AT_RANDOM),
	       signal(SIGINT, SIG_DFL) == SIG_IGN);
	print_random();
	for (int i = 0; count == 1 && i < 2; i++) {
		if (!fork()) {
			print_random();
			execl("/proc/self/exe", "surroundings", "again", NULL);
		}
		wait(NULL);
	}
	return deep[0];
}
