/* The part of QEMU's plug-in interface that is the same in QEMU 7.2 and 10. */
#ifndef TRF_RECORDER_QEMU_H
#define TRF_RECORDER_QEMU_H

#include <stddef.h>
#include <stdint.h>

#define EXPORTED __attribute__((visibility("default")))

/* Weak, so that a QEMU with no plug-in support still starts, and says so. */
#define IMPORTED __attribute__((weak, visibility("default")))

typedef uint64_t qemu_id;
struct qemu_block;
struct qemu_instruction;

typedef void qemu_translate_callback(qemu_id id, struct qemu_block *block);
typedef void qemu_run_callback(unsigned cpu, void *data);
typedef void qemu_syscall_callback(qemu_id id, unsigned cpu, int64_t number, uint64_t a1,
				   uint64_t a2, uint64_t a3, uint64_t a4, uint64_t a5, uint64_t a6,
				   uint64_t a7, uint64_t a8);
typedef void qemu_return_callback(qemu_id id, unsigned cpu, int64_t number, int64_t result);

IMPORTED void qemu_plugin_register_vcpu_tb_trans_cb(qemu_id id, qemu_translate_callback *callback);
IMPORTED void qemu_plugin_register_vcpu_syscall_cb(qemu_id id, qemu_syscall_callback *callback);
IMPORTED void qemu_plugin_register_vcpu_syscall_ret_cb(qemu_id id, qemu_return_callback *callback);
IMPORTED void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_block *block,
						   qemu_run_callback *callback, int flags,
						   void *data);
IMPORTED size_t qemu_plugin_tb_n_insns(const struct qemu_block *block);
IMPORTED struct qemu_instruction *qemu_plugin_tb_get_insn(const struct qemu_block *block,
							  size_t index);
IMPORTED size_t qemu_plugin_insn_size(const struct qemu_instruction *instruction);
IMPORTED uint64_t qemu_plugin_insn_vaddr(const struct qemu_instruction *instruction);
IMPORTED void *qemu_plugin_insn_haddr(const struct qemu_instruction *instruction);

/* Never called: it tells that the interface is version 2 or later. */
IMPORTED void *qemu_plugin_scoreboard_new(size_t size);

EXPORTED extern int qemu_plugin_version;
EXPORTED int qemu_plugin_install(qemu_id id, const void *info, int argc, char **argv);

/*
 * The start of QEMU's CPUX86State. Version 1 has no call to read a register, and a callback on
 * each instruction would halve the speed; but translated code keeps this structure's address in
 * %rbp. The layout is checked against the program's first address before it is trusted.
 */
struct qemu_registers {
	uint64_t rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8_to_r15[8], rip;
};

#endif
