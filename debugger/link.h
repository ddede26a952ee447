/* The two pipes to gdb, with whole packets on them. */
#ifndef TRF_DEBUGGER_LINK_H
#define TRF_DEBUGGER_LINK_H

#include "packet.h"

#include <stdio.h>

struct link {
	int input, output;
	bool skips_acknowledgements;
	bool has_interrupt; /* One came between packets, and no resumption has taken it yet. */
	uint8_t bytes[4096];
	size_t taken, count;
	struct packet_parser parser;
};

/* The next packet's text, which lasts until the next call. NULL once gdb has gone. */
const char *link_receive(struct link *link);
void link_send(struct link *link, const char *text, size_t size);

/* Shows a line in gdb's console. The protocol allows that only before the reply to a resumption. */
void link_say(struct link *link, const char *line);

/* During a resumption: whether gdb has sent Ctrl-C or has gone. Any thread may ask. */
bool link_is_interrupted(const struct link *link);

void write_hex(FILE *stream, const void *bytes, size_t size);

#endif
