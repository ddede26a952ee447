#include "binary/elf/stores.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

bool trf_cache_path(char path[PATH_MAX], const char *format, ...)
{
	const char *folder = secure_getenv("PERF_BUILDID_DIR"), *home = secure_getenv("HOME");
	int length = PATH_MAX;
	va_list arguments;

	if (folder && *folder)
		length = snprintf(path, PATH_MAX, "%s/", folder);
	else if (home && *home)
		length = snprintf(path, PATH_MAX, "%s/.debug/", home);
	if (length >= PATH_MAX)
		return false;
	va_start(arguments, format);
	length += vsnprintf(path + length, PATH_MAX - length, format, arguments);
	va_end(arguments);
	return length < PATH_MAX;
}

bool trf_cache_entry(char path[PATH_MAX], const struct trf_build_id *id, const char *leaf)
{
	struct trf_build_id_text text = trf_build_id_text(id);

	return id->size > 1 &&
	       trf_cache_path(path, ".build-id/%.2s/%s%s", text.hex, text.hex + 2, leaf);
}

static char *download(void *library, const struct trf_build_id *id, bool wants_debug)
{
	void *(*begin)(void) = dlsym(library, "debuginfod_begin");
	void (*end)(void *) = dlsym(library, "debuginfod_end");
	int (*find)(void *, const uint8_t *, int, char **) = dlsym(
		library, wants_debug ? "debuginfod_find_debuginfo" : "debuginfod_find_executable");
	void *client = begin && end && find ? begin() : NULL;
	char *path = NULL;

	if (!client)
		return NULL;

	int descriptor = find(client, id->bytes, id->size, &path);
	if (descriptor >= 0)
		close(descriptor);
	end(client);
	return descriptor >= 0 ? path : NULL;
}

bool trf_debuginfod_fetch(char path[PATH_MAX], const struct trf_build_id *id, bool wants_debug)
{
	const char *servers = secure_getenv("DEBUGINFOD_URLS");

	if (!servers || !*servers || !id->size)
		return false;

	/* Loaded on demand: it and curl take longer to load than a small trace takes to decode. */
	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY | RTLD_NODELETE);
	if (!library)
		return false;

	char *found = download(library, id, wants_debug);
	bool fits = found && snprintf(path, PATH_MAX, "%s", found) < PATH_MAX;
	free(found);
	dlclose(library);
	return fits;
}
