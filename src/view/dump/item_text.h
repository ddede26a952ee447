/* Events and errors in words, the same in every view. */
#ifndef TRF_VIEW_DUMP_ITEM_TEXT_H
#define TRF_VIEW_DUMP_ITEM_TEXT_H

#include "view/values_text.h"

/* "(event) HW clock tick [1000]" or "(error) overflow". The item has its id. */
void trf_out_mark(struct trf_out *out, const struct trf_thread *thread, struct trf_item item);

/* The members that say the same. */
void trf_json_put_mark(struct trf_json_out *json, const struct trf_thread *thread,
		       struct trf_item item);

/* For anything in a stream of calls but an entry or an exit. */
void trf_out_call_note(struct trf_out *out, struct trf_calls *calls,
		       const struct trf_call_event *note);

#endif
