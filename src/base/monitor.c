#include "base/monitor.h"

#include "base/options.h"

#include <stdio.h>

enum trf_status trf_monitor_new(const struct trf_progress *progress, struct trf_monitor **out,
				struct trf_error *error)
{
	TRF_REQUIRE(out, error);
	*out = calloc(1, sizeof(**out));
	if (!*out)
		return trf_no_memory(error);
	if (progress)
		(*out)->progress = *progress;
	return TRF_OK;
}

void trf_monitor_clear(struct trf_monitor *monitor)
{
	TRF_EACH(warning, &monitor->warnings)
		free(*warning);
	free(monitor->warnings.items);
	free(monitor->losses.items);
}

void trf_monitor_free(struct trf_monitor *monitor)
{
	if (monitor)
		trf_monitor_clear(monitor);
	free(monitor);
}

void trf_monitor_stop(struct trf_monitor *monitor)
{
	if (monitor)
		monitor->is_stopped = true;
}

/* Takes over @p text. Returns the monitor's copy, or NULL if memory ran out. */
static const char *keep(struct trf_monitor *monitor, char *text)
{
	TRF_EACH(warning, &monitor->warnings) {
		if (!strcmp(*warning, text)) {
			free(text);
			return *warning;
		}
	}
	if (TRF_PUSH(&monitor->warnings, text))
		return text;
	free(text);
	return NULL;
}

bool trf_monitor_warn(struct trf_monitor *monitor, bool is_loss, const char *format,
		      va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		return false;
	pthread_mutex_lock(&monitor->lock);

	const char *kept = keep(monitor, text);
	TRF_EACH(loss, &monitor->losses)
		is_loss &= *loss != kept;

	bool has_memory = kept && (!is_loss || TRF_PUSH(&monitor->losses, kept));
	pthread_mutex_unlock(&monitor->lock);
	return has_memory;
}

const char *trf_monitor_warning(struct trf_monitor *monitor, size_t index)
{
	if (!monitor)
		return NULL;
	pthread_mutex_lock(&monitor->lock);
	const char *text = index < monitor->warnings.count ? monitor->warnings.items[index] : NULL;
	pthread_mutex_unlock(&monitor->lock);
	return text;
}

const char *trf_monitor_loss(struct trf_monitor *monitor, size_t index)
{
	pthread_mutex_lock(&monitor->lock);
	const char *text = index < monitor->losses.count ? monitor->losses.items[index] : NULL;
	pthread_mutex_unlock(&monitor->lock);
	return text;
}
