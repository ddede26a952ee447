#include "base/vector.h"
#include "binary/symbols/short_name.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static const char *const examples[][2] = {
	{"void std::vector<int, std::allocator<int>>::emplace<int>(int&&)", "std::vector::emplace"},
	{"(anonymous namespace)::parse[abi:cxx11](char const*) [in a.cc]", "parse [in a.cc]"},
	{"std::__cxx11::basic_string<char>::~basic_string()", "std::basic_string::~basic_string"},
	{"Less::operator()(int, int) const &", "Less::operator()"},
	{"bool std::operator< <char>(A<char> const&, A<char> const&)", "std::operator<"},
	{"std::ostream& std::operator<< <T<char>>(std::ostream&, char)", "std::operator<<"},
	{"P<int>::operator->() const", "P::operator->"},
	{"P<int>::operator bool() const", "P::operator bool"},
	{"operator new[](unsigned long)", "operator new[]"},
	{"operator delete(void*)", "operator delete"},
	{"run(int)::{lambda(A<int>&)#2}::operator()(A<int>&) const", "run::{lambda#2}"},
	{"auto run()::{lambda(auto:1)#1}::operator()<int>(int) const", "run::{lambda#1}"},
	{"decltype ({parm#1}->x) get<A, ((1)>(2))>(A*)", "get"},
	{"non-virtual thunk to A::f(int)", "non-virtual thunk to A::f"},
	{"<app::Rows<T> as core::iter::Iterator>::next", "app::Rows::next"},
	{"core::slice::<impl [T]>::sort::{{closure}}", "core::slice::sort::{{closure}}"},
	{"<app::Rows>::map::<fn(u8) -> u8>", "app::Rows::map"},
	{"core::ptr::drop_in_place<alloc::vec::Vec<u8>>", "core::ptr::drop_in_place"},
	{"example.com/app/store.(*Cache[go.shape.int]).Get", "store.(*Cache).Get"},
	{"slices.Sort[go.shape.[]int,go.shape.int].func1", "slices.Sort.func1"},
	{"py::<module>:/srv/app.py", "py::<module>:/srv/app.py"},
	{"work (app.py:12)", "work (app.py:12)"},
	{"[unknown]", "[unknown]"},
	{"broken<(int", "broken<(int"},
	{"", ""},
};

static void bare_names_have_no_arguments(void **state)
{
	(void)state;
	for (size_t i = 0; i < TRF_COUNT(examples); i++) {
		char *name = trf_name_at_detail(examples[i][0], TRF_NAME_BARE);

		assert_string_equal(name, examples[i][1]);
		free(name);
	}
}

static void detail_is_added_only_to_tell_names_apart(void **state)
{
	const char *names[] = {"f(V<int>)",    "f(char)", "V<A<int>>::g(int)",
			       "V<B>::g(int)", "h(int)",  "h(int)",
			       "a/x.F",	       "b/x.F"};
	const char *wanted[] = {"f(V)", "f(char)", "V<A>::g", "V<B>::g",
				"h",	"h",	   "a/x.F",   "b/x.F"};
	char **shown = trf_short_names(names, TRF_COUNT(names));

	(void)state;
	for (size_t i = 0; i < TRF_COUNT(names); i++)
		assert_string_equal(shown[i], wanted[i]);
	free(shown);
}

static void cuts_spare_the_method(void **state)
{
	char name[] = "storage::detail::Table::insert_unique(Row const&, Options const&)";

	(void)state;
	trf_name_cut(name, 35);
	assert_string_equal(name, "stor...le::insert_unique(Row...st&)");
}

static void any_part_of_a_name_fits_any_width(void **state)
{
	(void)state;
	for (size_t i = 0; i < TRF_COUNT(examples); i++) {
		for (size_t length = 0; length <= strlen(examples[i][0]); length++) {
			for (size_t width = 0; width < 30; width++) {
				char *part = strndup(examples[i][0], length);
				char *name = trf_name_at_detail(part, width % (TRF_NAME_FULL + 1));

				assert_true(strlen(name) <= length);
				trf_name_cut(name, width);
				assert_true(trf_name_width(name) <= width);
				free(name);
				free(part);
			}
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bare_names_have_no_arguments),
		cmocka_unit_test(detail_is_added_only_to_tell_names_apart),
		cmocka_unit_test(cuts_spare_the_method),
		cmocka_unit_test(any_part_of_a_name_fits_any_width),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
