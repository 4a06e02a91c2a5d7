/* Fuzzes folded stacks: what is read reads back the same, and no weight is lost by function, by frame or to a limit. */
#include "core/profile/functions.h"
#include "targets.h"
#include <math.h>

static void check_weight(double found, double total)
{
    g_assert_cmpfloat(fabs(found - total), <=, 1e-9 * total);
}

static void check_text(const Stacks *stacks, size_t bytes)
{
    g_autofree char *text = stacks_write_within(stacks, bytes, NULL);
    g_assert_true(strlen(text) <= bytes && g_utf8_validate(text, -1, NULL));
    g_autoptr(Stacks) read = stacks_read(text, NULL);
    g_autofree char *again = stacks_write(read);
    g_assert_cmpstr(text, ==, again);
    check_weight(stacks_total(read), stacks_total(stacks));
}

void fuzz_stacks(const char *text, size_t length)
{
    g_auto(GStrv) parts = g_strsplit(text, SEPARATOR, 2);
    g_autoptr(GError) error = NULL;
    g_autoptr(Stacks) after = stacks_read(parts[0] ? parts[0] : "", &error);
    g_assert_true(!after != !error);
    if (!after)
        return;
    g_autoptr(Stacks) before = parts[0] && parts[1] ? stacks_read(parts[1], NULL) : NULL;
    check_text(after, SIZE_MAX);
    check_text(after, 64 + length / 4);

    g_autoptr(GArray) costs = stacks_functions(after, before);
    g_autoptr(GArray) frames = stacks_frames(after, before);
    double own = 0, outermost = 0;
    for (guint i = 0; i < costs->len; i++)
        own += g_array_index(costs, FunctionCost, i).own;
    for (guint i = 0; i < frames->len; i++) {
        const Frame *frame = &g_array_index(frames, Frame, i);
        g_assert_cmpint(frame->depth, <=, i ? frame[-1].depth + 1 : 0);
        outermost += frame->depth ? 0 : frame->cost.total;
    }
    check_weight(own, stacks_total(after));
    check_weight(outermost, stacks_total(after));
}
