/* Lines of any length are found, whatever ends them. */
#include "base/lines.h"
#include "support/check.h"

enum { LONGEST = 600 };

static void every_length_with_every_ending(void **state)
{
	static const char *const endings[] = {"\n", "\r", "\r\n"};
	char text[2 * LONGEST + 2];

	(void)state;
	for (size_t kind = 0; kind < 3; kind++) {
		for (size_t length = 1; length <= LONGEST; length++) {
			size_t second = length + strlen(endings[kind]);
			struct trf_reader reader = {.data = (const uint8_t *)text,
						    .size = second + length};
			struct trf_line line = {0};

			memset(text, 'x', sizeof(text));
			memcpy(text + length, endings[kind], second - length);
			for (size_t start = 0; start <= second; start += second) {
				assert_true(trf_text_line(&reader, &line));
				assert_ptr_equal(line.text, text + start);
				assert_int_equal(line.size, length);
			}
			assert_false(trf_text_line(&reader, &line));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(every_length_with_every_ending)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
