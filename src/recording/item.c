/* The public calls that put events and gaps into words. */
#include <tracefold/item.h>

#include <inttypes.h>
#include <stdio.h>

static const char *const events[TRF_EVENT_COUNT] = {
	[TRF_EVENT_SOFTWARE_DISABLED] = "software disabled tracing",
	[TRF_EVENT_HARDWARE_DISABLED] = "hardware disabled tracing",
	[TRF_EVENT_CPU_CHANGED] = "CPU core changed",
	[TRF_EVENT_CLOCK_TICK] = "HW clock tick",
	[TRF_EVENT_SYNC_POINT] = "trace synchronization point",
	[TRF_EVENT_INTERRUPT] = "interrupt",
	[TRF_EVENT_TRANSACTION_BEGIN] = "transaction begun",
	[TRF_EVENT_TRANSACTION_COMMIT] = "transaction committed",
	[TRF_EVENT_TRANSACTION_ABORT] = "transaction aborted",
	[TRF_EVENT_PTWRITE] = "ptwrite",
	[TRF_EVENT_MWAIT] = "mwait",
	[TRF_EVENT_SLEEP] = "sleep state entered",
	[TRF_EVENT_EXECUTION_STOPPED] = "execution stopped",
	[TRF_EVENT_WAKE] = "sleep state left",
	[TRF_EVENT_SYSTEM_CALL] = "system call",
	[TRF_EVENT_ARGUMENTS] = "arguments",
	[TRF_EVENT_RESULT] = "result",
	[TRF_EVENT_OMISSION] = "omission",
};

enum detail { NONE, ADDRESS, SIZE, OFFSET, CPU };

static const struct {
	const char *text;
	enum detail detail;
} gaps[TRF_GAP_COUNT] = {
	[TRF_GAP_UNMAPPED] = {"no memory mapped at this address", ADDRESS},
	[TRF_GAP_MISSING_BINARY] = {"no binary for the code at this address", ADDRESS},
	[TRF_GAP_BAD_INSTRUCTION] = {"unknown instruction", ADDRESS},
	[TRF_GAP_MISMATCH] = {"trace stream does not match query", ADDRESS},
	[TRF_GAP_RETURN_WITHOUT_CALL] = {"compressed return without call", ADDRESS},
	[TRF_GAP_ENDLESS_LOOP] = {"anomalous trace: possible infinite loop detected", SIZE},
	[TRF_GAP_OVERFLOW] = {"overflow", NONE},
	[TRF_GAP_BAD_PACKET] = {"unknown packet", OFFSET},
	[TRF_GAP_UNEXPECTED_PACKET] = {"packets out of order in the segment", OFFSET},
	[TRF_GAP_LOST_DATA] = {"trace data was lost", OFFSET},
	[TRF_GAP_LOST_SWITCH_IN] = {"Unable to find the context switch in for a thread execution",
				    CPU},
	[TRF_GAP_LOST_SWITCH_OUT] = {"Unable to find the context switch out for a thread execution",
				     CPU},
	[TRF_GAP_UNCOUNTED_LOOP] = {"a loop that needs no packet ran an unknown number of times",
				    ADDRESS},
};

const char *trf_event_text(enum trf_event event)
{
	return (unsigned)event < TRF_EVENT_COUNT ? events[event] : NULL;
}

const char *trf_gap_text(enum trf_gap gap)
{
	return (unsigned)gap < TRF_GAP_COUNT ? gaps[gap].text : NULL;
}

enum trf_status trf_item_error_text(const struct trf_item *item, char text[TRF_ERROR_TEXT_SIZE])
{
	static const char *const formats[] = {
		[NONE] = "%s",
		[ADDRESS] = "%s: 0x%016" PRIx64,
		[SIZE] = "%s of size %" PRIu64,
		[OFFSET] = "%s at offset 0x%" PRIx64,
		[CPU] = "%s on cpu id = %" PRIu64,
	};

	if (!item || !text)
		return TRF_ERROR_ARGUMENT;
	if (item->kind != TRF_ITEM_ERROR || item->code >= TRF_GAP_COUNT)
		return TRF_ERROR_WRONG_KIND;
	snprintf(text, TRF_ERROR_TEXT_SIZE, formats[gaps[item->code].detail], gaps[item->code].text,
		 item->value);
	return TRF_OK;
}
