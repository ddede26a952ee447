#include "base/remedy.h"

#include <tracefold/profile.h>

#include <inttypes.h>
#include <stdio.h>

static const char *const own_words[] = {
	[TRF_REMEDY_BINARY_OR_ROOT] = "the binary's path or a sysroot",
	[TRF_REMEDY_BINARY_OPTION] = "the option for binaries",
	[TRF_REMEDY_BINARY] = "the binary's path",
	[TRF_REMEDY_BINARY_OR_ADDRESS] = "the binary's path, and its address if need be",
	[TRF_REMEDY_BINARY_AT_ADDRESS] = "the binary's path and its load address",
	[TRF_REMEDY_XRAY_OBJECT] = "the binary's path, with the object's number as its address",
	[TRF_REMEDY_SYSROOT] = "a sysroot",
	[TRF_REMEDY_OWN_ROOT] = "/ as the sysroot",
	[TRF_REMEDY_KERNEL_FOLDER] = "the kernel's folder or a sysroot",
	[TRF_REMEDY_KERNEL_IMAGE] =
		"the path of vmlinux, or a new recording made with `perf record --kcore`",
	[TRF_REMEDY_KERNEL_MODULE] = "a new recording made with `perf record --kcore`",
	[TRF_REMEDY_VDSO] =
		"perf's build-id cache from the traced machine (`perf archive`), or the path of a copy of the vDSO",
	[TRF_REMEDY_GENERATED_CODE] =
		"a jitdump from the runtime (jit-PID.dump, beside the recording) or a copy of the code and its address",
	[TRF_REMEDY_COUNT_INSTRUCTIONS] = "the metric `instructions`",
	[TRF_REMEDY_CHOOSE_EVENT] = "the option `event`",
	[TRF_REMEDY_CHOOSE_THREAD] = "a filter by tid",
	[TRF_REMEDY_CHOOSE_IMAGE] = "the option `image`",
	[TRF_REMEDY_SEE_SUMMARY] = "the trace's summary",
	[TRF_REMEDY_SEE_BINARIES] = "the trace's summary",
	[TRF_REMEDY_SEE_FUNCTIONS] = "the flat view of a profile",
	[TRF_REMEDY_SEE_GAPS] = "a listing of events and errors",
	[TRF_REMEDY_SEE_CALLS] = "the call tree and backtraces",
	[TRF_REMEDY_SEE_RECORDS] = "the listing of records",
	[TRF_REMEDY_SEE_SLEDS] = "the listing of records",
	[TRF_REMEDY_NO_SIZE_LIMIT] = "an export that has no limit on size",
};

struct trf_words trf_remedy_words(trf_wording *wording, struct trf_remedy remedy)
{
	struct trf_words words;

	if (wording && wording(&remedy, words.text, sizeof(words.text)))
		return words;
	if (remedy.kind == TRF_REMEDY_EXPORT_RANGE)
		snprintf(words.text, sizeof(words.text),
			 "export ids %" PRIu64 " to %" PRIu64 " of thread %" PRId64
			 " with no limit on size",
			 remedy.part->filter.from.id, remedy.part->filter.to.id,
			 remedy.part->filter.tid);
	else
		snprintf(words.text, sizeof(words.text), "%s", own_words[remedy.kind]);
	return words;
}
