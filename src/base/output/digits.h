/* Numbers as text, eight digits at a time. Most of a large output's time would go here. */
#ifndef TRF_BASE_OUTPUT_DIGITS_H
#define TRF_BASE_OUTPUT_DIGITS_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

/* The bytes that writing a number may touch. */
enum { TRF_NUMBER_ROOM = 24 };

/* @p exponent is below 20. */
static inline uint64_t trf_power_of_ten(unsigned exponent)
{
	static const uint64_t powers[] = {1e0,	1e1,  1e2,  1e3,  1e4,	1e5,  1e6,
					  1e7,	1e8,  1e9,  1e10, 1e11, 1e12, 1e13,
					  1e14, 1e15, 1e16, 1e17, 1e18, 1e19};

	return powers[exponent];
}

static inline unsigned trf_digit_count(uint64_t number)
{
	/* A bit is worth 0.301 (1233/4096) of a digit, so this estimate is right or one short. */
	unsigned count = (64 - __builtin_clzll(number | 1)) * 1233 >> 12;

	return count + ((number | 1) >= trf_power_of_ten(count));
}

/* Writes the last @p count of a number's eight digits. Each step halves every lane of the word. */
static inline char *trf_write_eight_digits(char *at, uint32_t number, unsigned count)
{
	uint64_t lanes = number / 10000 | (uint64_t)(number % 10000) << 32;
	uint64_t upper = lanes * 10486 >> 20 & 0x7f0000007f;

	lanes = upper | (lanes - 100 * upper) << 16;
	upper = lanes * 103 >> 10 & 0x000f000f000f000f;
	lanes = upper | (lanes - 10 * upper) << 8;
	lanes = htole64((lanes + 0x3030303030303030) >> 8 * (8 - count));
	memcpy(at, &lanes, sizeof(lanes));
	return at + count;
}

/* Writes @p number in decimal, and returns the end of the digits. */
static inline char *trf_write_digits(char *at, uint64_t number)
{
	const uint64_t EIGHT = 100000000;
	unsigned count = trf_digit_count(number);

	if (count <= 8)
		return trf_write_eight_digits(at, number, count);
	if (count > 16)
		at = trf_write_eight_digits(at, number / EIGHT / EIGHT, count - 16);
	at = trf_write_eight_digits(at, number / EIGHT % EIGHT, count > 16 ? 8 : count - 8);
	return trf_write_eight_digits(at, number % EIGHT, 8);
}

/* The last @p count of eight hexadecimal digits. */
static inline char *trf_write_eight_hex(char *at, uint32_t number, unsigned count)
{
	const uint64_t each = 0x0101010101010101;
	uint64_t nibbles = number;

	nibbles = (nibbles | nibbles << 16) & 0x0000ffff0000ffff;
	nibbles = (nibbles | nibbles << 8) & 0x00ff00ff00ff00ff;
	nibbles = (nibbles | nibbles << 4) & 15 * each;
	nibbles += '0' * each + ((nibbles + 6 * each) >> 4 & each) * ('a' - '9' - 1);
	nibbles = htobe64(nibbles << 8 * (8 - count));
	memcpy(at, &nibbles, sizeof(nibbles));
	return at + count;
}

/* With zeros in front, up to @p least digits, which is 1 to 16. Returns their end. */
static inline char *trf_write_hex(char *at, uint64_t number, unsigned least)
{
	unsigned count = (67 - __builtin_clzll(number | (uint64_t)1 << 4 * (least - 1))) / 4;

	if (least == 16)
		count = 16; /* Lets the compiler treat the count as a constant. */
	if (count > 8)
		at = trf_write_eight_hex(at, number >> 32, count - 8);
	return trf_write_eight_hex(at, number, count > 8 ? 8 : count);
}

#endif
