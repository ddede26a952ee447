#include "packet.h"

#include <string.h>

enum { CONTROL_C = 3 };

static int digit_value(int byte)
{
	if (byte >= '0' && byte <= '9')
		return byte - '0';
	byte |= 'a' - 'A';
	return byte >= 'a' && byte <= 'f' ? byte - 'a' + 10 : -1;
}

enum packet_event packet_take_byte(struct packet_parser *parser, uint8_t byte)
{
	switch (parser->state) {
	case BETWEEN_PACKETS:
		if (byte != '$')
			return byte == CONTROL_C ? PACKET_INTERRUPT : PACKET_NONE;
		parser->state = IN_TEXT;
		parser->size = parser->sum = 0;
		parser->is_damaged = false;
		break;
	case IN_TEXT:
		if (byte == '#') {
			parser->state = IN_FIRST_DIGIT;
		} else if (parser->size == MAX_PACKET_SIZE) {
			parser->is_damaged = true;
		} else {
			parser->text[parser->size++] = (char)byte;
			parser->sum += byte;
		}
		break;
	case IN_FIRST_DIGIT:
		parser->is_damaged |= digit_value(byte) != parser->sum >> 4;
		parser->state = IN_SECOND_DIGIT;
		break;
	case IN_SECOND_DIGIT:
		parser->is_damaged |= digit_value(byte) != (parser->sum & 15);
		parser->state = BETWEEN_PACKETS;
		parser->text[parser->size] = 0;
		return parser->is_damaged ? PACKET_DAMAGED : PACKET_WHOLE;
	}
	return PACKET_NONE;
}

bool take_prefix(const char **text, const char *prefix)
{
	if (strncmp(*text, prefix, strlen(prefix)) != 0)
		return false;
	*text += strlen(prefix);
	return true;
}

bool take_hex(const char **text, uint64_t *number)
{
	const char *at = *text;
	uint64_t value = 0;

	for (int digit; (digit = digit_value(*at)) >= 0; at++) {
		if (value >> 60)
			return false;
		value = value << 4 | (unsigned)digit;
	}
	if (at == *text)
		return false;
	*text = at;
	*number = value;
	return true;
}

bool take_hex_pair(const char **text, uint64_t *first, uint64_t *second)
{
	const char *at = *text;

	if (!take_hex(&at, first) || !take_prefix(&at, ",") || !take_hex(&at, second))
		return false;
	*text = at;
	return true;
}

bool take_thread(const char **text, uint64_t *number)
{
	*number = 0;
	return take_prefix(text, "-1") || take_hex(text, number);
}

/* A signal that gdb wants delivered is dropped: the trace says what happened next. */
static bool take_action(const char **text, struct resumption *action)
{
	uint64_t signal;

	*action = (struct resumption){.forwards = true};
	action->is_step = **text != 'c' && **text != 'C';
	if (take_prefix(text, "r")) {
		if (!take_hex_pair(text, &action->range_start, &action->range_end))
			return false;
	} else if (take_prefix(text, "C") || take_prefix(text, "S")) {
		if (!take_hex(text, &signal))
			return false;
	} else if (!take_prefix(text, "c") && !take_prefix(text, "s")) {
		return false;
	}
	return !take_prefix(text, ":") || take_thread(text, &action->thread);
}

bool parse_actions(const char *text, struct resumption *resumption)
{
	size_t count = 0;

	for (struct resumption action; take_prefix(&text, ";"); count++) {
		if (!take_action(&text, &action))
			return false;
		if (!count || (action.is_step && !resumption->is_step))
			*resumption = action;
	}
	if (!count || *text)
		return false;
	resumption->is_alone = count == 1 && resumption->thread;
	return true;
}
