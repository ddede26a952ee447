#include "link.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A failure needs no report: the next read finds that gdb has gone. */
static void write_all(const struct link *link, const char *bytes, size_t size)
{
	while (size) {
		ssize_t written = write(link->output, bytes, size);

		if (written < 0 && errno != EINTR)
			return;
		if (written > 0) {
			bytes += written;
			size -= written;
		}
	}
}

const char *link_receive(struct link *link)
{
	for (;;) {
		if (link->taken == link->count) {
			ssize_t count = read(link->input, link->bytes, sizeof(link->bytes));

			if (count < 0 && errno == EINTR)
				continue;
			if (count <= 0)
				return NULL;
			link->taken = 0;
			link->count = count;
		}

		enum packet_event event =
			packet_take_byte(&link->parser, link->bytes[link->taken++]);
		link->has_interrupt |= event == PACKET_INTERRUPT;
		if (event == PACKET_DAMAGED && link->skips_acknowledgements)
			link_send(link, "E01", 3);
		else if (event == PACKET_DAMAGED)
			write_all(link, "-", 1);
		if (event != PACKET_WHOLE)
			continue;
		if (!link->skips_acknowledgements)
			write_all(link, "+", 1);
		return link->parser.text;
	}
}

void link_send(struct link *link, const char *text, size_t size)
{
	char *packet = malloc(2 * size + sizeof("$#00")), *end = packet;
	uint8_t sum = 0;

	if (!packet) {
		write_all(link, "$E01#a6", 7);
		return;
	}
	*end++ = '$';
	for (size_t i = 0; i < size; i++) {
		bool is_special = text[i] && strchr("$#}*", text[i]);

		if (is_special)
			*end++ = '}';
		*end++ = (char)(is_special ? text[i] ^ 0x20 : text[i]);
	}
	for (const char *at = packet + 1; at < end; at++)
		sum += (uint8_t)*at;
	end += snprintf(end, sizeof("#00"), "#%02x", sum);
	write_all(link, packet, end - packet);
	free(packet);
}

void link_say(struct link *link, const char *line)
{
	char text[2048] = "O";
	size_t size = 1;

	for (; *line && size + sizeof("000a") < sizeof(text); line++)
		size += snprintf(text + size, sizeof("00"), "%02x",
				 (uint8_t)*line < ' ' ? '?' : (uint8_t)*line);
	size += snprintf(text + size, sizeof("0a"), "0a");
	link_send(link, text, size);
}

/* gdb sends nothing else while it waits for a stop. */
bool link_is_interrupted(const struct link *link)
{
	return link->has_interrupt || link->taken < link->count ||
	       poll(&(struct pollfd){.fd = link->input, .events = POLLIN}, 1, 0) > 0;
}

void write_hex(FILE *stream, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		fprintf(stream, "%02x", ((const uint8_t *)bytes)[i]);
}
