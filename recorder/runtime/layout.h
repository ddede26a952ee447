/* Offsets that C, assembly and translated code agree on. %gs points to the struct thread. */
#ifndef TRF_RECORDER_RUNTIME_LAYOUT_H
#define TRF_RECORDER_RUNTIME_LAYOUT_H

/* The program's registers, in the order of a ucontext's. */
#define THREAD_R8 0x00
#define THREAD_R9 0x08
#define THREAD_R10 0x10
#define THREAD_R11 0x18
#define THREAD_R12 0x20
#define THREAD_R13 0x28
#define THREAD_R14 0x30
#define THREAD_R15 0x38
#define THREAD_RDI 0x40
#define THREAD_RSI 0x48
#define THREAD_RBP 0x50
#define THREAD_RBX 0x58
#define THREAD_RDX 0x60
#define THREAD_RAX 0x68
#define THREAD_RCX 0x70
#define THREAD_RSP 0x78
#define THREAD_RIP 0x80
#define THREAD_FLAGS 0x88

#define THREAD_LOG 0x90
#define THREAD_DEADLINE 0x98
#define THREAD_SELF 0xa0
#define THREAD_RESUME 0xa8
#define THREAD_HAS_SIGNAL 0xb0

/* What system_call_for_program() returns if a signal must be delivered first. No call does. */
#define INTERRUPTED (-512)

/*
 * What it returns for a call that goes on as restart_syscall(), which knows the time that is left.
 */
#define INTERRUPTED_SLEEP (-516)

/*
 * These 8 bytes, a ret and "tracefo", follow the syscall that the runtime makes for the program. By
 * them a collector knows a thread that waits there.
 */
#define WAITING_SIGNATURE 0x6f666563617274c3

#define FAREWELL_BYTES 72

/* The names of the files in memory, by which a later recording knows their mappings. */
#define SESSION_NAME "tracefold"
#define IMAGE_NAME "tracefold-runtime"

#define BOOT_STACK_BYTES 16384

/* The image starts with the bytes that it needs in memory, as 8 bytes, and then its entries. */
#define IMAGE_ARRIVAL_ENTRY 8
#define IMAGE_ENTRY 16

#endif
