/* libFuzzer's entry point for what gdb sends to the debugger's stub: `./dev fuzz gdb-packets`. */
#include "packet.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void take_fields(const char *text)
{
	struct resumption resumption;
	const char *rest = text;
	uint64_t first, second;

	if (parse_actions(text, &resumption) && resumption.is_alone && !resumption.thread)
		abort();
	if (!take_hex_pair(&rest, &first, &second) && rest != text)
		abort();
	take_thread(&rest, &first);
	if (rest > strchr(text, 0))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static struct packet_parser parser;

	/* A fuzzer seldom finds the right sum, so a damaged packet's fields are taken too. */
	parser.state = BETWEEN_PACKETS;
	for (size_t i = 0; i < size; i++) {
		enum packet_event event = packet_take_byte(&parser, bytes[i]);

		if (event == PACKET_WHOLE || event == PACKET_DAMAGED)
			take_fields(parser.text);
	}
	return 0;
}
