/* Keeping the binaries that ran, in perf's build-id cache. */
#include "keep.h"

#include "base/error.h"
#include "base/file.h"
#include "binary/elf/stores.h"
#include "binary/symbols/running_kernel.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_vdso(const char *path)
{
	return !strcmp(path, "[vdso]");
}

static struct build_id read_build_id(const struct trf_file *binary)
{
	struct build_id id = {0};
	const void *bytes;

	elf_version(EV_CURRENT);

	Elf *elf = elf_memory((char *)binary->data, binary->size);
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
	if (size > 0 && size <= BUILD_ID_BYTES) {
		memcpy(id.bytes, bytes, size);
		id.size = size;
	}
	elf_end(elf);
	return id;
}

static bool fits(int length)
{
	if (length >= PATH_MAX)
		errno = ENAMETOOLONG;
	return length < PATH_MAX;
}

static void make_parents(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = 0;
		mkdir(path, 0755);
		*slash = '/';
	}
}

/* A source file that is newer than the copy is taken to have changed since the build. */
static bool keep_time(const struct trf_file *binary, const char *copy)
{
	struct stat original;

	if (!stat(binary->path, &original))
		utimensat(AT_FDCWD, copy, (struct timespec[]){original.st_atim, original.st_mtim},
			  0);
	return true;
}

/* A copy, not perf's hard link, which changes when the binary is overwritten in place. */
static bool store(const struct trf_file *binary, char *path)
{
	char partial[PATH_MAX];
	struct stat existing;

	/* A stripped binary has the same id as the whole one, which must not be lost. */
	if (!stat(path, &existing) && (size_t)existing.st_size >= binary->size)
		return keep_time(binary, path);
	if (!fits(snprintf(partial, sizeof(partial), "%s.XXXXXX", path)))
		return false;
	make_parents(path);

	int descriptor = mkostemp(partial, O_CLOEXEC);
	FILE *copy = descriptor < 0 ? NULL : fdopen(descriptor, "w");
	if (!copy)
		return false;

	bool is_written = fwrite(binary->data, binary->size, 1, copy) == 1;
	if (!fclose(copy) && is_written && !rename(partial, path))
		return keep_time(binary, path);
	unlink(partial);
	return false;
}

static bool store_by_id(const struct trf_file *binary, const struct build_id *id)
{
	char hex[2 * BUILD_ID_BYTES + 1] = "", copy[PATH_MAX], link[PATH_MAX], target[PATH_MAX];
	const char *name = binary->path + !is_vdso(binary->path);

	for (size_t i = 0; i < id->size; i++)
		snprintf(hex + 2 * i, 3, "%02x", id->bytes[i]);
	if (!trf_cache_path(copy, "%s/%s/%s", name, hex, is_vdso(name) ? "vdso" : "elf") ||
	    !trf_cache_path(link, ".build-id/%.2s/%s", hex, hex + 2) ||
	    !fits(snprintf(target, PATH_MAX, "../../%s/%s", name, hex)) || !store(binary, copy))
		return false;
	make_parents(link);
	if (access(link, F_OK))
		unlink(link); /* It may dangle. */
	return !symlink(target, link) || errno == EEXIST;
}

/* With no id, nothing could tell that the file has changed, so the recording names the copy. */
static bool store_by_content(const struct trf_file *binary, char *copy)
{
	char link[PATH_MAX + 8], folder[PATH_MAX];

	if (!trf_cache_path(copy, ".no-build-id/%016" PRIx64 "/%s",
			    trf_hash_bytes(binary->data, binary->size, 0),
			    trf_path_name(binary->path)) ||
	    !store(binary, copy))
		return false;
	/* A debug link is looked for in .debug, and its checksum tells whether it still fits. */
	return !symlink(trf_path_beside(folder, sizeof(folder), binary->path, ""),
			trf_path_beside(link, sizeof(link), copy, ".debug")) ||
	       errno == EEXIST;
}

static void warn_of_cache(struct keeper *keeper, const char *path)
{
	const char *cause = strerror(errno);
	char cache[PATH_MAX];
	bool has_cache = trf_cache_path(cache, "%s", "");

	if (keeper->cache_has_failed)
		return;
	keeper->cache_has_failed = true;
	keeper->file->recording->say("warning: cannot copy %s to %s (%s); the recording needs its "
				     "binaries to stay as they are",
				     path, has_cache ? cache : "~/.debug",
				     has_cache ? cause : "HOME is not set");
}

static uint32_t add_binary(struct keeper *keeper, const struct trf_file *file, uint64_t identity)
{
	struct binary binary = {.id = read_build_id(file), .identity = identity};
	char copy[PATH_MAX];
	bool is_kept =
		binary.id.size ? store_by_id(file, &binary.id) : store_by_content(file, copy);

	if (!is_kept)
		warn_of_cache(keeper, file->path);
	if (binary.id.size)
		perf_file_add_build_id(keeper->file, file->path, &binary.id);
	binary.source = strdup(file->path);
	binary.path = strdup(is_kept && !binary.id.size ? copy : file->path);
	if (binary.source && binary.path && TRF_PUSH(&keeper->binaries, binary))
		return keeper->binaries.count;
	free(binary.source);
	free(binary.path);
	return 0;
}

/* Changes when the file is replaced or written to. 0 if it is gone. */
static uint64_t identity_of(const char *path, uint64_t *inode)
{
	struct stat file = {0};

	if (!is_vdso(path) && (*path != '/' || stat(path, &file) || !S_ISREG(file.st_mode)))
		return 0;

	const uint64_t facts[] = {file.st_dev, file.st_ino, file.st_size, file.st_mtim.tv_sec,
				  file.st_mtim.tv_nsec};
	*inode = file.st_ino;
	return trf_hash_bytes(path, strlen(path), trf_hash_bytes(facts, sizeof(facts), 0)) | 1;
}

/* Every 64-bit process has the same vDSO as this one. */
static bool open_binary(const char *path, struct trf_file *file)
{
	size_t size;
	const void *vdso = is_vdso(path) ? trf_running_vdso(&size) : NULL;

	return (vdso ? trf_file_copy(path, vdso, size, file, NULL)
		     : trf_file_open(path, file, NULL)) == TRF_OK &&
	       file->size > SELFMAG && !memcmp(file->data, ELFMAG, SELFMAG);
}

uint32_t keep_binary(struct keeper *keeper, const char *path, uint64_t inode)
{
	uint64_t found_inode, identity = identity_of(path, &found_inode);
	struct trf_file file = {0};

	if (!identity || found_inode != inode)
		return 0;

	uint32_t number = trf_map_get(&keeper->numbers, identity);
	if (!number && open_binary(path, &file) && (number = add_binary(keeper, &file, identity)))
		trf_map_set(&keeper->numbers, identity, number); /* Or else it is kept again. */
	trf_file_close(&file);
	return number;
}

static const struct binary *binary_of(const struct keeper *keeper, uint32_t number)
{
	return number - 1 < keeper->binaries.count ? &keeper->binaries.items[number - 1] : NULL;
}

bool keep_read(const struct keeper *keeper, uint32_t number, uint64_t offset, uint8_t *bytes,
	       size_t size)
{
	const struct binary *binary = binary_of(keeper, number);
	struct trf_file file = {0};
	uint64_t inode;
	bool is_read = binary && identity_of(binary->source, &inode) == binary->identity &&
		       open_binary(binary->source, &file) && offset < file.size;

	memset(bytes, 0, size);
	if (is_read)
		memcpy(bytes, file.data + offset, TRF_MIN(size, file.size - offset));
	trf_file_close(&file);
	return is_read;
}

void keep_mapping(struct keeper *keeper, struct task task, uint32_t number, struct mapping mapping)
{
	const struct binary *binary = binary_of(keeper, number);

	if (!binary)
		return;
	mapping.path = binary->path;
	mapping.id = binary->id;
	perf_file_add_mapping(keeper->file, task, &mapping);
}

void keep_free_binaries(struct keeper *keeper)
{
	TRF_EACH(binary, &keeper->binaries) {
		free(binary->source);
		free(binary->path);
	}
	free(keeper->binaries.items);
	trf_map_free(&keeper->numbers);
}
