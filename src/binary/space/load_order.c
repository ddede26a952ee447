#include "binary/space/load_order.h"

#include "base/text.h"
#include "binary/elf/section.h"
#include "binary/symbols/name.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { MOST_LIBRARIES = 4096 };

#define SYSTEM_FOLDERS                                                                             \
	"/usr/local/lib:/usr/lib/x86_64-linux-gnu:/usr/lib/aarch64-linux-gnu:/usr/lib64:/usr/lib"

/* The next string with @p tag in the dynamic section, from entry @p *index on; or NULL. */
static const char *next_string(const struct trf_binary *binary, int64_t tag, int *index)
{
	struct trf_section section;
	GElf_Dyn entry;

	if (!binary || !binary->elf || !trf_section_by_type(binary->elf, SHT_DYNAMIC, &section))
		return NULL;

	Elf_Data *data = trf_section_data(section.handle);
	while (data && gelf_getdyn(data, (*index)++, &entry) && entry.d_tag != DT_NULL)
		if (entry.d_tag == tag)
			return trf_string_table_at(
				trf_string_table(binary->elf, section.header.sh_link),
				entry.d_un.d_val);
	return NULL;
}

static const char *string_of(const struct trf_binary *binary, int64_t tag)
{
	return next_string(binary, tag, &(int){0});
}

static bool is_runtime(const char *name)
{
	return TRF_STARTS_WITH(name, "libc.", "libm.", "libdl.", "librt.", "libpthread.",
			       "libgcc_s.", "libc++.", "libc++abi.", "libstdc++.", "ld-linux",
			       "ld64.");
}

static const struct trf_binary *find_given(const struct trf_load_order *order, const char *name)
{
	const struct trf_binary *namesake = NULL;

	TRF_EACH(given, &order->given) {
		const char *soname = string_of(*given, DT_SONAME), *path = (*given)->file.path;

		if (trf_path_matches(path, name) || (soname && !strcmp(soname, name)))
			return *given;
		if (!namesake && !strcmp(trf_path_name(path), trf_path_name(name)))
			namesake = *given;
	}
	return namesake;
}

struct search {
	const char *root, *name;
	unsigned machine;
	struct trf_binary found;
	enum trf_status status;
};

static bool try_path(struct search *search, const char *path)
{
	search->status = trf_binary_open(path, &search->found, NULL);
	if (search->status == TRF_OK && search->found.machine != search->machine) {
		trf_binary_close(&search->found);
		search->status = TRF_ERROR_INPUT;
	}
	return search->status == TRF_OK || search->status == TRF_ERROR_MEMORY;
}

/* In @p folders, $ORIGIN is where @p user lies. True ends the search. */
static bool try_folders(struct search *search, const char *folders, const struct trf_binary *user)
{
	for (const char *at = folders; at && *at; at += *at == ':') {
		char inside[PATH_MAX], path[2 * PATH_MAX];
		size_t skip = !strncmp(at, "$ORIGIN", 7) ? 7 : !strncmp(at, "${ORIGIN}", 9) ? 9 : 0;
		int length = (int)strcspn(at + skip, ":");

		snprintf(inside, sizeof(inside), "%s%.*s/%s", skip ? "." : search->root, length,
			 at + skip, search->name);
		if (try_path(search,
			     skip ? trf_path_beside(path, sizeof(path), user->file.path, inside)
				  : inside))
			return true;
		at += skip + length;
	}
	return false;
}

static bool open_library(const struct trf_load_order *order, const struct trf_binary *user,
			 struct trf_library *library)
{
	const struct trf_binary *program = *order->given.items;
	struct search search = {order->sysroot ? order->sysroot : "", library->name,
				.machine = program->machine};
	bool is_over =
		strchr(library->name, '/')
			? try_folders(&search, *library->name == '/' ? "/" : "$ORIGIN", program)
			: try_folders(&search, string_of(user, DT_RPATH), user) ||
				  try_folders(&search, string_of(program, DT_RPATH), program) ||
				  try_folders(&search, getenv("LD_LIBRARY_PATH"), program) ||
				  try_folders(&search, string_of(user, DT_RUNPATH), user) ||
				  try_folders(&search, SYSTEM_FOLDERS, user);

	TRF_EACH(given, &order->given)
		is_over = is_over || try_folders(&search, "$ORIGIN", *given);
	if (search.status != TRF_OK)
		return search.status != TRF_ERROR_MEMORY;
	if (!(library->binary = library->opened = malloc(sizeof(*library->opened)))) {
		trf_binary_close(&search.found);
		return false;
	}
	*library->opened = search.found;
	return true;
}

static bool add_need(struct trf_load_order *order, uint32_t user, const char *name)
{
	const struct trf_binary *given = find_given(order, name);
	uint32_t index = 1;

	while (index < order->libraries.count &&
	       (given ? order->libraries.items[index].binary != given
		      : strcmp(order->libraries.items[index].name, name) != 0))
		index++;
	if (index == order->libraries.count &&
	    (!TRF_PUSH(&order->libraries, (struct trf_library){name, .binary = given}) ||
	     (!given && index < MOST_LIBRARIES &&
	      !open_library(order, order->libraries.items[user].binary,
			    TRF_LAST(&order->libraries)))))
		return false;
	return TRF_PUSH(&order->libraries.items[user].needs, index);
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MOST_LIBRARIES and those given have needs. */
static bool visit(struct trf_load_order *order, uint32_t index)
{
	struct trf_library *library = &order->libraries.items[index];

	if (library->is_visited)
		return true;
	library->is_visited = true;
	TRF_EACH(need, &library->needs)
		if (!visit(order, *need))
			return false;
	return TRF_PUSH(&order->order, index);
}

/* As _dl_sort_maps() since glibc 2.35: from the last loaded to the first, each after its needs. */
bool trf_load_order_find(struct trf_load_order *order)
{
	if (!TRF_PUSH(&order->libraries, (struct trf_library){"", .binary = *order->given.items}))
		return false;
	for (uint32_t user = 0; user < order->libraries.count; user++) {
		const struct trf_binary *binary = order->libraries.items[user].binary;
		const char *name;

		for (int entry = 0; (name = next_string(binary, DT_NEEDED, &entry));) {
			order->has_glibc |= !strcmp(name, "libc.so.6");
			if (!is_runtime(name) && !add_need(order, user, name))
				return false;
		}
	}
	for (uint32_t index = order->libraries.count; --index;)
		if (!visit(order, index))
			return false;
	return true;
}

void trf_load_order_free(struct trf_load_order *order)
{
	TRF_EACH(library, &order->libraries) {
		if (library->opened)
			trf_binary_close(library->opened);
		free(library->opened);
		free(library->needs.items);
	}
	free(order->libraries.items);
	free(order->order.items);
	free(order->given.items);
}
