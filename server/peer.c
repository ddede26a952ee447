#include "peer.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* In /proc/net/tcp, a socket's state is followed by three columns and then its user. */
static bool is_owned_by(const char *columns, uid_t user)
{
	for (int i = 0; i < 3; i++) {
		columns += strspn(columns, " ");
		columns += strcspn(columns, " ");
	}

	char *end;
	return strtoul(columns, &end, 10) == user && end != columns;
}

bool is_own_connection(int socket)
{
	struct sockaddr_in here = {0}, there = {0};
	socklen_t size = sizeof(here);
	char wanted[64], line[256];
	const char *found = NULL;

	if (getsockname(socket, (struct sockaddr *)&here, &size) != 0 ||
	    getpeername(socket, (struct sockaddr *)&there, &size) != 0)
		return false;

	/* The row of the other end. Only an open socket's row names its true user. */
	snprintf(wanted, sizeof(wanted), ": %08X:%04X %08X:%04X %02X ", there.sin_addr.s_addr,
		 ntohs(there.sin_port), here.sin_addr.s_addr, ntohs(here.sin_port),
		 TCP_ESTABLISHED);

	FILE *table = fopen("/proc/net/tcp", "re");
	if (!table)
		return false;
	while (!found && fgets(line, sizeof(line), table))
		found = strstr(line, wanted);
	fclose(table);
	return found && is_owned_by(found + strlen(wanted), geteuid());
}
