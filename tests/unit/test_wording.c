/* Remedies in messages: the library's own words, and a caller's. */
#include "base/remedy.h"
#include "support/check.h"

#include <tracefold/tracefold.h>

#include <string.h>

static bool word_only_binaries(const struct trf_remedy *remedy, char *text, size_t room)
{
	snprintf(text, room, "File > Add Binary");
	return remedy->kind == TRF_REMEDY_BINARY_OPTION;
}

static void test_every_remedy_has_words(void **state)
{
	const struct trf_profile_options part = {.filter = {.tid = 7, .from.id = 10, .to.id = 20}};

	(void)state;
	for (enum trf_remedy_kind kind = 0; kind <= TRF_REMEDY_NO_SIZE_LIMIT; kind++) {
		struct trf_words words =
			trf_remedy_words(NULL, (struct trf_remedy){kind, .part = &part});

		assert_non_null(strchr(words.text, ' '));
	}
	assert_string_equal(TRF_WORDS(NULL, TRF_REMEDY_EXPORT_RANGE, .part = &part),
			    "export ids 10 to 20 of thread 7 with no limit on size");
	assert_string_equal(TRF_WORDS(word_only_binaries, TRF_REMEDY_SYSROOT), "a sysroot");
}

static void test_a_caller_words_an_error(void **state)
{
	struct trf_open_options options = {.size = sizeof(options)};
	struct trf_trace *trace;
	struct trf_error error;

	(void)state;
	assert_int_equal(trf_trace_open("/proc/self/exe", &options, &trace, &error),
			 TRF_ERROR_INPUT);
	assert_non_null(strstr(error.message, "not a trace; name it with the option for binaries"));
	options.wording = word_only_binaries;
	assert_int_equal(trf_trace_open("/proc/self/exe", &options, &trace, &error),
			 TRF_ERROR_INPUT);
	assert_non_null(strstr(error.message, "not a trace; name it with File > Add Binary"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_remedy_has_words),
		cmocka_unit_test(test_a_caller_words_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
