/* cmocka, with the headers that it needs first. */
#ifndef TRF_TESTS_CHECK_H
#define TRF_TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#ifdef __clang_analyzer__ /* It cannot see that a failed assertion ends the test. */
#undef assert_true
#define assert_true(condition) ((condition) ? (void)0 : abort())
#endif

#define assert_ok(call) assert_int_equal(call, 0)

#endif
