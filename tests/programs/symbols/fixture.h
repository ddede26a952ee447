/* What the tests of these binaries share. */
#ifndef TRF_TESTS_SYMBOLS_FIXTURE_H
#define TRF_TESTS_SYMBOLS_FIXTURE_H

#include "binary/elf/binary.h"

#include <elf.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define FIXTURES TRF_TEST_BUILD_DIR "/programs/symbols"

/* Runs a shell command. The caller reads its output and calls finish(). */
__attribute__((format(printf, 1, 2))) static inline FILE *run(const char *format, ...)
{
	char command[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(command, sizeof(command), format, arguments);
	va_end(arguments);

	FILE *output = popen(command, "r");
	assert_non_null(output);
	return output;
}

static inline void finish(FILE *output)
{
	assert_int_equal(pclose(output), 0);
}

static inline int enter_fixtures(void **state)
{
	(void)state;
	return chdir(FIXTURES);
}

static inline struct trf_binary open_binary(const char *path)
{
	struct trf_binary binary;
	struct trf_error error;

	assert_int_equal(trf_binary_open(path, &binary, &error), TRF_OK);
	return binary;
}

/* Where nm puts the symbol whose name, as it is in the file, is @p name. */
static inline uint64_t nm_vaddr(const char *path, const char *name)
{
	FILE *output = run("nm %s | grep ' %s$'", path, name);
	uint64_t vaddr = 0;

	assert_int_equal(fscanf(output, "%" SCNx64, &vaddr), 1);
	finish(output);
	return vaddr;
}

static inline void write_file(const char *path, const void *bytes, size_t size)
{
	FILE *file = fopen(path, "wb");

	assert_non_null(file);
	assert_int_equal(fwrite(bytes, 1, size, file), size);
	assert_int_equal(fclose(file), 0);
}

/* Copies @p original with some bytes after its ELF header changed, as @p seed chooses. */
static inline void write_damaged(const struct trf_file *original, unsigned seed, const char *path)
{
	uint8_t *bytes = malloc(original->size);
	size_t room = original->size - sizeof(Elf64_Ehdr);

	assert_non_null(bytes);
	memcpy(bytes, original->data, original->size);
	for (int i = 0; i < 60; i++)
		bytes[sizeof(Elf64_Ehdr) + rand_r(&seed) % room] = rand_r(&seed);
	write_file(path, bytes, original->size);
	free(bytes);
}

#endif
