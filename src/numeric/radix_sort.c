/* An item is an index below a short key: the leading bits in which the values differ. Three passes
 * sort the keys, and the few values that share one are then sorted by their further bits. */
#include "numeric/radix_sort.h"

#include <math.h>
#include <string.h>

enum { PASSES = 3, WIDE_DIGIT = 11, NARROW_DIGIT = 8, FEW = 24, MANY = 4096 };

static uint64_t ordered_bits(const double *x, uint64_t item)
{
    double value = x[(uint32_t)item];
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t flip = (0 - (bits >> 63)) | UINT64_C(1) << 63;
    return isnan(value) ? UINT64_MAX : bits ^ flip;
}

static void insertion_sort(const double *x, size_t n, uint64_t *items)
{
    for (size_t i = 1; i < n; i++) {
        uint64_t item = items[i], bits = ordered_bits(x, item);
        size_t j = i;
        for (; j > 0 && ordered_bits(x, items[j - 1]) > bits; j--)
            items[j] = items[j - 1];
        items[j] = item;
    }
}

/* Reads `from`, and leaves the result in `to`. */
static void sort_keys(size_t n, int digit, uint64_t *from, uint64_t *to)
{
    uint32_t place[PASSES][1 << WIDE_DIGIT];
    uint64_t mask = (UINT64_C(1) << digit) - 1;
    for (int pass = 0; pass < PASSES; pass++)
        memset(place[pass], 0, (mask + 1) * sizeof place[0][0]);
    for (size_t i = 0; i < n; i++) {
        uint64_t key = from[i] >> 32;
        place[0][key & mask]++;
        place[1][key >> digit & mask]++;
        place[2][key >> 2 * digit]++;
    }
    for (int pass = 0; pass < PASSES; pass++) {
        uint32_t total = 0;
        for (size_t d = 0; d <= mask; d++) {
            uint32_t count = place[pass][d];
            place[pass][d] = total;
            total += count;
        }
        for (size_t i = 0; i < n; i++)
            to[place[pass][from[i] >> (32 + pass * digit) & mask]++] = from[i];
        uint64_t *swap = from;
        from = to;
        to = swap;
    }
}

static void sort_items(const double *x, size_t n, uint64_t *items, uint64_t *spare)
{
    if (n <= FEW) {
        insertion_sort(x, n, items);
        return;
    }
    uint64_t low = UINT64_MAX, high = 0;
    for (size_t i = 0; i < n; i++) {
        uint64_t bits = spare[i] = ordered_bits(x, items[i]);
        low = bits < low ? bits : low;
        high = bits > high ? bits : high;
    }
    if (low == high)
        return;

    int digit = n < MANY ? NARROW_DIGIT : WIDE_DIGIT;
    int excess = 64 - __builtin_clzll(high - low) - (n < MANY ? PASSES * digit : 32);
    int dropped = excess > 0 ? excess : 0;
    for (size_t i = 0; i < n; i++)
        spare[i] = (spare[i] - low) >> dropped << 32 | (uint32_t)items[i];
    sort_keys(n, digit, spare, items);

    for (size_t first = 0, end; dropped && first < n; first = end) {
        for (end = first + 1; end < n && items[end] >> 32 == items[first] >> 32;)
            end++;
        if (end - first > 1)
            sort_items(x, end - first, items + first, spare);
    }
}

void radix_sort_indices(const double *x, size_t n, uint64_t *order, uint64_t *spare)
{
    for (size_t i = 0; i < n; i++)
        order[i] = i;
    sort_items(x, n, order, spare);
}
