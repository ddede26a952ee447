/* The framing of gdb's remote protocol, "$TEXT#SUM", and the fields of a packet's text. */
#ifndef TRF_DEBUGGER_PACKET_H
#define TRF_DEBUGGER_PACKET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* It has room for the addresses of 60,000 breakpoints. */
enum { MAX_PACKET_SIZE = 1 << 20 };

enum packet_event { PACKET_NONE, PACKET_WHOLE, PACKET_DAMAGED, PACKET_INTERRUPT };

/* A zeroed one is between packets. */
struct packet_parser {
	enum { BETWEEN_PACKETS, IN_TEXT, IN_FIRST_DIGIT, IN_SECOND_DIGIT } state;
	size_t size;
	uint8_t sum;
	bool is_damaged;
	char text[MAX_PACKET_SIZE + 1]; /* Ends with 0 once the packet is whole. */
};

enum packet_event packet_take_byte(struct packet_parser *parser, uint8_t byte);

/* Each moves @p *text past what it takes, and leaves it alone on failure. */
bool take_prefix(const char **text, const char *prefix);
bool take_hex(const char **text, uint64_t *number);
bool take_hex_pair(const char **text, uint64_t *first, uint64_t *second); /* "FIRST,SECOND" */

/* A thread's number. "Any" and "all" are both 0. */
bool take_thread(const char **text, uint64_t *number);

/* What gdb wants of a resumption. */
struct resumption {
	bool forwards, is_step;
	bool is_alone;			 /* No other thread may stop it. */
	uint64_t thread;		 /* 0 if none is named. */
	uint64_t range_start, range_end; /* A step goes on while it is in here. */
};

/* The actions of a vCont packet, such as ";s:1f;c". */
bool parse_actions(const char *text, struct resumption *resumption);

#endif
