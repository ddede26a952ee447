#include "binary/symbols/demangle.h"

#include "base/vector.h"

#include <string.h>

#define HAVE_DECL_BASENAME 1 /* Or libiberty.h declares one that clashes with glibc's. */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

struct output {
	TRF_VECTOR(char) text;
	bool out_of_memory;
};

static void append(const char *piece, size_t size, void *context)
{
	struct output *output = context;

	if (!TRF_RESERVE(&output->text, output->text.count + size + 1)) {
		output->out_of_memory = true;
		return;
	}
	memcpy(output->text.items + output->text.count, piece, size);
	output->text.count += size;
	output->text.items[output->text.count] = '\0';
}

/* The callback forms tell a lack of memory from a name that is not mangled. */
static bool demangle(const char *name, struct output *output)
{
	const int options = DMGL_PARAMS | DMGL_ANSI;

	/* Rust goes first because its older names are valid C++ ones too. */
	if (rust_demangle_callback(name, options, append, output))
		return true;
	output->text.count = 0;
	return cplus_demangle_v3_callback(name, options, append, output);
}

/* libiberty writes "> >" where LLVM, and so LLDB, writes ">>". */
static void join_brackets(char *name)
{
	char *out = name;

	for (const char *in = name; *in; in++) {
		if (!(in[0] == ' ' && in[1] == '>' && out > name && out[-1] == '>'))
			*out++ = *in;
	}
	*out = '\0';
}

bool trf_is_version(const char *name, const char *sign)
{
	return sign > name && !strpbrk(name, " /");
}

char *trf_demangle(const char *name)
{
	const char *sign = strchrnul(name, '@');
	char *plain =
		strndup(name, *sign && trf_is_version(name, sign) ? sign - name : PTRDIFF_MAX);
	struct output output = {0};

	if (!plain)
		return NULL;

	bool demangled = demangle(plain, &output) && output.text.count > 0;
	if (output.out_of_memory) {
		free(output.text.items);
		free(plain);
		return NULL;
	}
	if (!demangled) {
		free(output.text.items);
		return plain;
	}
	free(plain);
	join_brackets(output.text.items);
	return output.text.items;
}
