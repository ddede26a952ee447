/* The wire types of protocol buffers, for their readers and writers. */
#ifndef TRF_BASE_WIRE_H
#define TRF_BASE_WIRE_H

enum { TRF_WIRE_VARINT = 0, TRF_WIRE_FIXED64 = 1, TRF_WIRE_BYTES = 2, TRF_WIRE_FIXED32 = 5 };

#endif
