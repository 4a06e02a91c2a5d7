/* Exact conversion of numbers with 15 to 19 digits, which is what most tools write, in 128-bit integers. The C library
 * gives the same values ten times more slowly, and takes whatever these decline. libc and libm only. */
#pragma once
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __SIZEOF_INT128__
typedef unsigned __int128 Wide;

/* 5 to the power of at most 27. */
static inline uint64_t power_of_five(int exponent)
{
    static const uint64_t low[] = {1, 5, 25, 125, 625, 3125, 15625, 78125};
    static const uint64_t high[] = {1, 390625, 152587890625, 59604644775390625};
    return low[exponent % 8] * high[exponent / 8];
}

/* The double nearest to digits / 10^decimals. */
static inline bool long_number_read(uint64_t digits, long decimals, double *value)
{
    if (!digits || decimals < 0 || decimals > 27)
        return false;
    uint64_t divisor = power_of_five((int)decimals);
    int up = __builtin_clzll(digits), down = __builtin_clzll(divisor);
    Wide dividend = (Wide)(digits << up) << 62;
    uint64_t quotient = (uint64_t)(dividend / (divisor << down));
    /* The quotient has nine bits to spare, so its lowest can stand for the remainder in the one rounding. */
    quotient |= (Wide)quotient * (divisor << down) != dividend;
    *value = ldexp((double)(int64_t)quotient, down - up - 62 - (int)decimals);
    return true;
}

/* Finds *digits / 10^*decimals, with no trailing zero in the fraction, that reads back as the positive `size`. */
static inline bool long_number_digits(double size, uint64_t *digits, int *decimals)
{
    if (!(size >= 1e-3 && size < 1e14))
        return false;
    int exponent;
    uint64_t mantissa = (uint64_t)(frexp(size, &exponent) * 0x1p53);
    int shift = 53 - exponent;
    /* From 15 or 16 digits on; 17 always do. */
    for (int places = 14 - ((exponent - 1) * 1233 >> 12); places <= 19; places++) {
        uint64_t scale = power_of_five(places) << places;
        Wide exact = (Wide)mantissa * scale;
        Wide nearest = (exact + ((Wide)1 << (shift - 1))) >> shift, back = nearest << shift;
        /* Within half the gap to the next double, which is narrower below a power of two. */
        if ((back > exact ? back - exact : exact - back) * (mantissa == 1ULL << 52 ? 4 : 2) >= scale)
            continue;
        for (*digits = (uint64_t)nearest, *decimals = places; *decimals && *digits % 10 == 0; --*decimals)
            *digits /= 10;
        return true;
    }
    return false;
}
#else
#define long_number_read(digits, decimals, value) false
#define long_number_digits(size, digits, decimals) false
#endif
