/* Who is at the other end of a connection over the loopback interface. */
#ifndef TRF_SERVER_PEER_H
#define TRF_SERVER_PEER_H

#include <stdbool.h>

/* Whether a process of this user opened it. False also if the system does not tell. */
bool is_own_connection(int socket);

#endif
