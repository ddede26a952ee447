/* The call tree, with a row for each branch whose parent is open. */
#include "base/options.h"
#include "base/text.h"
#include "binary/symbols/short_name.h"
#include "profile/start_up.h"
#include "view/top/rows.h"

/* A critical chain ends where less than one part in so many of its cost is left. */
enum { CRITICAL_PARTS = 10 };
enum { FIGURE_WIDTH = sizeof("100.0 ") - 1, WIDEST_INDENT = 80 };

/* What top->folds holds. */
enum { CLOSED = 1, OPEN };

static const struct trf_branch *branch_at(const struct trf_top *top, uint32_t number)
{
	return &top->outline.branches.items[number];
}

/* A branch is known by the names that lead to it, which hold in another profile too. */
static uint64_t key_of(const struct trf_top *top, uint64_t parent_key, uint32_t number)
{
	const struct trf_branch *branch = branch_at(top, number);

	if (!branch->function_count || branch->is_start_up)
		return trf_hash(parent_key + 1 + branch->is_start_up);

	const struct trf_function *function = &top->profile->functions.items[*branch->functions];
	return trf_hash_text(function->name, trf_hash_text(function->image, parent_key));
}

/* A branch that waits to be listed. */
struct pending {
	uint32_t branch;
	uint64_t key;
	uint64_t chain_cost; /* That of the critical chain that it is on, or 0. */
	bool opens_all;
};

struct listing {
	struct trf_top *top;
	TRF_VECTOR(struct pending) pending;
	uint32_t chosen; /* The branch that is being opened, or 0. */
	bool opens_all_of_chosen;
};

static bool add_children(struct listing *listing, struct pending parent)
{
	struct trf_top *top = listing->top;

	if (!trf_outline_split(&top->outline, parent.branch))
		return false;

	const struct trf_branch *branch = branch_at(top, parent.branch);
	for (uint32_t i = branch->child_count; i--;) {
		uint32_t child = branch->first_child + i;
		bool is_critical =
			!i && branch_at(top, child)->cost >= parent.chain_cost / CRITICAL_PARTS;

		if (!TRF_PUSH(&listing->pending,
			      (struct pending){child, key_of(top, parent.key, child),
					       is_critical ? parent.chain_cost : 0,
					       parent.opens_all}))
			return false;
	}
	return true;
}

static bool list_branch(struct listing *listing, struct pending next)
{
	struct trf_top *top = listing->top;
	const struct trf_branch *branch = branch_at(top, next.branch);
	bool goes_on = trf_outline_goes_on(&top->outline, branch);

	next.opens_all |= next.branch == listing->chosen && listing->opens_all_of_chosen;
	if (next.opens_all && goes_on && !trf_map_set(&top->folds, next.key, OPEN))
		return false;

	/* A branch that was opened by hand has a critical chain of its own. */
	uint32_t fold = trf_map_get(&top->folds, next.key);
	bool is_open = goes_on && (fold ? fold == OPEN : next.chain_cost || top->options.opens_all);
	if (fold == OPEN && !next.chain_cost)
		next.chain_cost = branch->cost;
	top->deepest = TRF_MAX(top->deepest, branch->depth);
	return TRF_PUSH(&top->entries,
			(struct trf_top_entry){TRF_NO_FUNCTION, .total = next.key,
					       .first = next.branch, .count = is_open}) &&
	       (!is_open || add_children(listing, next));
}

static bool list_rows(struct listing listing)
{
	struct trf_top *top = listing.top;
	struct pending root = {.key = top->outline.is_inverted, .chain_cost = top->total};

	top->entries.count = top->deepest = 0;

	bool has_memory = add_children(&listing, root);
	while (has_memory && listing.pending.count)
		has_memory = list_branch(&listing, listing.pending.items[--listing.pending.count]);
	free(listing.pending.items);
	return has_memory;
}

static enum trf_status arrange(struct trf_top *top, struct trf_error *error)
{
	top->outline = (struct trf_outline){
		top->profile,
		&top->weights,
		top->outermost,
		top->options.threshold_percent,
		top->zoom,
		.is_inverted = top->options.inverts,
		.folds_start_up = !top->options.full_names,
	};
	trf_out_string(&top->titles, !top->options.inverts ? "%INCL %SELF FUNCTION"
				     : top->zoom == TRF_NO_FUNCTION
					     ? "%SELF FUNCTION, AND ITS CALLERS"
					     : "%INCL FUNCTION, AND ITS CALLERS");
	return trf_outline_start(&top->outline) && list_rows((struct listing){.top = top})
		       ? TRF_OK
		       : trf_no_memory(error);
}

enum trf_status trf_top_fold(struct trf_top *top, size_t row, enum trf_top_fold how,
			     struct trf_error *error)
{
	TRF_REQUIRE(top, error);
	if (top->kind != &trf_top_tree || how > TRF_TOP_OPEN_ALL)
		return trf_fail(error, TRF_ERROR_ARGUMENT, "only the tree's rows open and close");
	if (row >= top->row_count)
		return trf_fail(error, TRF_ERROR_NO_ITEM, "the tree has no row %zu", row);

	struct trf_top_entry entry = top->entries.items[row];
	top->row_count = 0;
	if (!trf_map_set(&top->folds, entry.total, how == TRF_TOP_CLOSE ? CLOSED : OPEN) ||
	    !list_rows((struct listing){top, .chosen = entry.first,
					.opens_all_of_chosen = how == TRF_TOP_OPEN_ALL}) ||
	    !trf_top_choose_names(top))
		return trf_no_memory(error);
	top->row_count = top->entries.count;
	return TRF_OK;
}

void trf_top_take_folds(struct trf_top *top, struct trf_top *from)
{
	if (!top || !from || top == from)
		return;
	trf_map_free(&top->folds);
	top->folds = from->folds;
	from->folds = (struct trf_map){0};
}

/* Half of the room is kept for names. Rows that lie deeper than that give their depth. */
static bool put_indent(struct trf_top *top, uint32_t depth, unsigned *room)
{
	unsigned widest = top->options.width ? *room / 2 : WIDEST_INDENT;
	size_t indent = (size_t)depth * (2 * (top->deepest - 1) <= widest ? 2 : 1);
	size_t start = trf_out_size(&top->spelling);

	if (indent > widest)
		trf_out_format(&top->spelling, "%*" PRIu32 " ", (int)TRF_MIN(widest, WIDEST_INDENT),
			       depth);
	else
		trf_out_spaces(&top->spelling, indent);
	trf_out_char(&top->spelling, top->row.is_open ? '-' : top->row.is_closed ? '+' : ' ');
	*room -= TRF_MIN(*room, trf_out_size(&top->spelling) - start + 1);
	return trf_top_end_word(top, 0, TRF_NO_FUNCTION);
}

/* A binary is named where it changes, if there is room and the function is not named after it. */
static const char *image_to_show(const struct trf_top *top, const struct trf_branch *branch,
				 unsigned room)
{
	const struct trf_function *functions = top->profile->functions.items;
	const struct trf_branch *parent = branch_at(top, branch->parent);
	const char *image = functions[*branch->functions].image;

	if (trf_text_after(functions[*branch->functions].name, image) && strchr(image, '.'))
		return "";
	if ((branch->parent && !parent->is_start_up &&
	     !strcmp(image, functions[*parent->functions].image)) ||
	    (top->options.width &&
	     trf_name_width(trf_top_name(top, *branch->functions)) + strlen(image) >= room))
		return "";
	return image;
}

static bool spell(struct trf_top *top, size_t row)
{
	const struct trf_top_entry *entry = &top->entries.items[row];
	const struct trf_branch *branch = branch_at(top, entry->first);
	bool has_self = !top->outline.is_inverted;
	unsigned room =
		top->options.width - TRF_MIN(top->options.width, (1U + has_self) * FIGURE_WIDTH);

	top->row.depth = branch->depth - 1;
	top->row.is_open = entry->count;
	top->row.is_closed = !entry->count && trf_outline_goes_on(&top->outline, branch);
	top->row.columns = 3 + has_self;
	if (!trf_top_put_percent(top, trf_top_percent(top, branch->cost)) ||
	    (has_self &&
	     !(branch->function_count
		       ? trf_top_put_percent(top, trf_top_percent(top, branch->self))
		       : trf_top_put_name(top, "", FIGURE_WIDTH - 1, TRF_NO_FUNCTION))) ||
	    !put_indent(top, top->row.depth, &room))
		return false;
	if (branch->is_start_up)
		return trf_top_put_name(top, TRF_START_UP_NAME, 0, TRF_NO_FUNCTION);
	if (!branch->function_count) {
		trf_out_format(&top->spelling, "(%" PRIu32 " below the threshold)", branch->frames);
		return trf_top_end_word(top, 0, TRF_NO_FUNCTION);
	}

	struct trf_top_label label = {branch->functions, branch->function_count, branch->frames,
				      image_to_show(top, branch, room), .room = room};
	return trf_top_write_label(top, &label) && trf_top_end_word(top, 0, *branch->functions);
}

const struct trf_top_view_kind trf_top_tree = {"", 4, arrange, spell};
