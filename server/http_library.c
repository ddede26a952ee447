#include "http_library.h"

#include "failure.h"

#include <dlfcn.h>
#include <stdbool.h>

static enum trf_status cannot_load(struct trf_error *error)
{
	return server_failure(error, TRF_ERROR_UNAVAILABLE,
			      "the viewer needs libmicrohttpd (on Debian, the package "
			      "libmicrohttpd12): %s",
			      dlerror());
}

enum trf_status http_library_load(struct http_library *calls, struct trf_error *error)
{
	void *library = dlopen("libmicrohttpd.so.12", RTLD_LAZY | RTLD_LOCAL);
	bool is_whole = library;

#define FIND_CALL(name) is_whole = is_whole && (calls->name = dlsym(library, "MHD_" #name));
	EACH_HTTP_CALL(FIND_CALL)
	return is_whole ? TRF_OK : cannot_load(error);
}
