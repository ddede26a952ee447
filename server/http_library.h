/*
 * The calls of libmicrohttpd, which is loaded only when a server starts. It brings in GnuTLS and
 * seven more libraries, so linking it would add 1.5 ms to the start of every command.
 */
#ifndef TRF_SERVER_HTTP_LIBRARY_H
#define TRF_SERVER_HTTP_LIBRARY_H

#include <tracefold/status.h>

#include <microhttpd.h>

#define EACH_HTTP_CALL(X)                                                                          \
	X(start_daemon)                                                                            \
	X(stop_daemon)                                                                             \
	X(get_connection_info)                                                                     \
	X(get_connection_values)                                                                   \
	X(create_response_from_buffer_with_free_callback)                                          \
	X(add_response_header)                                                                     \
	X(queue_response)                                                                          \
	X(destroy_response)

struct http_library {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the name is a declarator. */
#define DECLARE_CALL(name) __typeof__(MHD_##name) *name;
	EACH_HTTP_CALL(DECLARE_CALL)
#undef DECLARE_CALL
};

/* The library stays loaded for good. */
enum trf_status http_library_load(struct http_library *calls, struct trf_error *error);

#endif
