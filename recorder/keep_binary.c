#include "keep.h"

#include "base/error.h"
#include "base/file.h"
#include "code/stores.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct build_id read_build_id(const struct trf_file *binary)
{
	struct build_id id = {0};
	const void *bytes;

	elf_version(EV_CURRENT);

	int descriptor = open(binary->path, O_RDONLY | O_CLOEXEC);
	Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
	ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
	if (size > 0 && size <= BUILD_ID_BYTES) {
		memcpy(id.bytes, bytes, size);
		id.size = size;
	}
	elf_end(elf);
	if (descriptor >= 0)
		close(descriptor);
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

/* A copy, not perf's hard link, which changes when the binary is overwritten in place. */
static bool store(const struct trf_file *binary, char *path)
{
	char partial[PATH_MAX];
	struct stat existing;

	/* A stripped binary has the same id as the whole one, which must not be lost. */
	if (!stat(path, &existing) && (size_t)existing.st_size >= binary->size)
		return true;
	if (!fits(snprintf(partial, sizeof(partial), "%s.XXXXXX", path)))
		return false;
	make_parents(path);

	int descriptor = mkostemp(partial, O_CLOEXEC);
	FILE *copy = descriptor < 0 ? NULL : fdopen(descriptor, "w");
	if (!copy)
		return false;

	bool is_written = fwrite(binary->data, binary->size, 1, copy) == 1;
	if (!fclose(copy) && is_written && !rename(partial, path))
		return true;
	unlink(partial);
	return false;
}

static bool store_by_id(const struct trf_file *binary, const struct build_id *id)
{
	char hex[2 * BUILD_ID_BYTES + 1] = "", copy[PATH_MAX], link[PATH_MAX], target[PATH_MAX];

	for (size_t i = 0; i < id->size; i++)
		snprintf(hex + 2 * i, 3, "%02x", id->bytes[i]);
	if (!trf_cache_path(copy, "%s/%s/elf", binary->path + 1, hex) ||
	    !trf_cache_path(link, ".build-id/%.2s/%s", hex, hex + 2) ||
	    !fits(snprintf(target, PATH_MAX, "../..%s/%s", binary->path, hex)) ||
	    !store(binary, copy))
		return false;
	make_parents(link);
	if (access(link, F_OK))
		unlink(link); /* It may dangle. */
	return !symlink(target, link) || errno == EEXIST;
}

/* With no id, nothing could tell that the file has changed, so the recording names the copy. */
static bool store_by_content(const struct trf_file *binary, char *copy)
{
	return trf_cache_path(copy, ".no-build-id/%016" PRIx64 "/%s",
			      trf_hash_bytes(binary->data, binary->size, 0),
			      trf_path_name(binary->path)) &&
	       store(binary, copy);
}

static bool is_new(struct keeper *keeper, const struct mapping *mapping)
{
	uint64_t key = trf_hash_bytes(mapping->path, strlen(mapping->path),
				      trf_hash_bytes(mapping->id.bytes, BUILD_ID_BYTES, 0));

	if (trf_map_get(&keeper->binaries, key))
		return false;
	trf_map_set(&keeper->binaries, key, 1); /* If that fails, it is merely stored again. */
	return true;
}

void keep_binary(struct keeper *keeper, struct task task, struct mapping mapping)
{
	struct trf_file binary;
	char copy[PATH_MAX];
	bool is_kept = trf_file_open(mapping.path, &binary, NULL) == TRF_OK;

	if (is_kept) {
		mapping.id = read_build_id(&binary);
		if (!mapping.id.size) {
			is_kept = store_by_content(&binary, copy);
			mapping.path = is_kept ? copy : mapping.path;
		} else if (is_new(keeper, &mapping)) {
			perf_file_add_build_id(keeper->file, mapping.path, &mapping.id);
			is_kept = store_by_id(&binary, &mapping.id);
		}
	}
	if (!is_kept && !keeper->cache_has_failed) {
		const char *cause = strerror(errno);
		bool has_cache = trf_cache_path(copy, "%s", "");

		keeper->cache_has_failed = true;
		keeper->file->recording->say("warning: cannot copy %s to %s (%s); the "
					     "recording needs its binaries to stay as they are",
					     mapping.path, has_cache ? copy : "~/.debug",
					     has_cache ? cause : "HOME is not set");
	}
	perf_file_add_mapping(keeper->file, task, &mapping);
	trf_file_close(&binary);
}
