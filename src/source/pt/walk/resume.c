#include "source/pt/walk/resume.h"

bool trf_resume_points_add(struct trf_resume_points *points, struct trf_resume_point *point)
{
	pthread_mutex_lock(&points->lock);
	bool has_memory = TRF_PUSH(&points->all, point);
	pthread_mutex_unlock(&points->lock);
	if (!has_memory)
		free(point);
	return has_memory;
}

static int compare(const struct trf_resume_point *point, struct trf_pt_segment segment,
		   uint64_t item)
{
	if (point->segment.buffer != segment.buffer)
		return TRF_ORDER(point->segment.buffer, segment.buffer);
	return point->segment.offset != segment.offset
		       ? TRF_ORDER(point->segment.offset, segment.offset)
		       : TRF_ORDER(point->items, item);
}

static int by_place(const void *left, const void *right)
{
	const struct trf_resume_point *const *a = left, *const *b = right;
	int order = compare(*a, (*b)->segment, (*b)->items);

	return order ? order
		     : TRF_ORDER((*a)->checkpoint.header.size, (*b)->checkpoint.header.size);
}

void trf_resume_points_sort(struct trf_resume_points *points)
{
	TRF_SORT(&points->all, by_place);
}

void trf_resume_points_free(struct trf_resume_points *points)
{
	TRF_EACH(point, &points->all)
		free(*point);
	free(points->all.items);
}

struct trf_pt_span trf_span_around(const struct trf_resume_points *points,
				   struct trf_pt_segment segment, uint64_t item)
{
	struct trf_resume_point *const *all = points->all.items;
	size_t next = TRF_PARTITION(points->all.count, at, compare(all[at], segment, item) <= 0);
	struct trf_pt_span span = {.segment = segment};

	if (next && trf_is_same_segment(all[next - 1]->segment, segment))
		span.from = all[next - 1];
	if (next < points->all.count && trf_is_same_segment(all[next]->segment, segment))
		span.until = all[next];
	return span;
}
