/*
 * Messages give a cause, and often a remedy: "missing binary libc.so.6; supply it with ...". The
 * library words each remedy in the terms of this API. A program that has options or menus of its
 * own can put its own words there, through trf_open_options.wording.
 */
#ifndef TRACEFOLD_REMEDY_H
#define TRACEFOLD_REMEDY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct trf_profile_options;

/** Later versions add kinds at the end. */
enum trf_remedy_kind {
	/* Supplying code: trf_open_options' code, sysroot and kernel_dir. */
	TRF_REMEDY_BINARY_OR_ROOT,    /* The usual ways to supply a binary that is missing. */
	TRF_REMEDY_BINARY_OPTION,     /* Where a program is named, in place of the input. */
	TRF_REMEDY_BINARY,	      /* Another file in place of a wrong one. */
	TRF_REMEDY_BINARY_OR_ADDRESS, /* The same, or another address for it. */
	TRF_REMEDY_BINARY_AT_ADDRESS, /* Has path, if the file is known. */
	TRF_REMEDY_XRAY_OBJECT,	      /* The binary of an XRay object. Has object. */
	TRF_REMEDY_SYSROOT,	      /* The traced machine's files. */
	TRF_REMEDY_OWN_ROOT,	      /* This machine's files, taken on trust. */
	TRF_REMEDY_KERNEL_FOLDER,     /* FreeBSD's kernel and its modules. */
	TRF_REMEDY_KERNEL_IMAGE,      /* Linux's vmlinux. */
	TRF_REMEDY_KERNEL_MODULE,     /* The code of one of Linux's modules. */
	TRF_REMEDY_VDSO,	      /* The traced machine's vDSO. */
	TRF_REMEDY_GENERATED_CODE,    /* Code that a JIT compiler made. */

	/* Asking for something else. */
	TRF_REMEDY_COUNT_INSTRUCTIONS,
	TRF_REMEDY_CHOOSE_EVENT,
	TRF_REMEDY_CHOOSE_THREAD,
	TRF_REMEDY_CHOOSE_IMAGE,
	TRF_REMEDY_EXPORT_RANGE, /* With no limit on size. Has path, format, ending and part. */

	/* Looking at another view. */
	TRF_REMEDY_SEE_SUMMARY, /* What the trace holds. */
	TRF_REMEDY_SEE_BINARIES,
	TRF_REMEDY_SEE_FUNCTIONS,
	TRF_REMEDY_SEE_GAPS,
	TRF_REMEDY_SEE_CALLS,
	TRF_REMEDY_SEE_RECORDS,
	TRF_REMEDY_SEE_SLEDS,

	TRF_REMEDY_NO_SIZE_LIMIT, /* For an export that was refused as too large. */
};

/** Fields that the kind does not have are zero. */
struct trf_remedy {
	enum trf_remedy_kind kind;
	uint32_t object;
	const char *path;
	const char *format, *ending; /* An export's format, and the usual ending of its files. */
	const struct trf_profile_options *part;
	uint64_t reserved[4];
};

/**
 * Write a noun phrase for @p remedy into @p text, as snprintf() would, or return false to keep the
 * library's. The words go into errors and warnings, and so into the outputs that store warnings.
 * It is called from any thread, and must not call the library.
 */
typedef bool trf_wording(const struct trf_remedy *remedy, char *text, size_t room);

#endif
