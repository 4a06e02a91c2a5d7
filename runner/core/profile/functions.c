/* Stacks by function, and as the boxes of a flame graph. */
#include "core/profile/functions.h"
#include "core/base/limits.h"
#include <math.h>
#include <string.h>

#define SMALLEST_SHARE 0.02  /* of the call */
#define SMALLEST_GROWTH 0.05 /* of the function */
#define ROUGH_FACTOR 3       /* on those, where the noise is not known */

double smallest_function_change(double before, double after, double call)
{
    return fmax(SMALLEST_SHARE * call, SMALLEST_GROWTH * fmin(before, after));
}

bool may_be_noise(double before, double after, double call)
{
    return fabs(after - before) <= ROUGH_FACTOR * smallest_function_change(before, after, call);
}

typedef struct {
    Stack stack; /* first, for stack_compare */
    double before;
} Sides;

/* The stacks of both sides in one order, each with a weight of 0 on the other side. */
static GArray *list_sides(const Stacks *after, const Stacks *before)
{
    GArray *all = g_array_new(false, false, sizeof(Sides));
    for (int is_before = 0; is_before <= (before != NULL); is_before++) {
        g_autoptr(GArray) list = stacks_list(is_before ? before : after);
        for (guint i = 0; i < list->len; i++) {
            Stack stack = g_array_index(list, Stack, i);
            Sides sides = is_before ? (Sides){{stack.stack, 0}, stack.weight} : (Sides){stack, 0};
            g_array_append_val(all, sides);
        }
    }
    g_array_sort(all, stack_compare);
    return all;
}

/* Copies the next function of a stack, and moves past it. False at the end. */
static bool next_function(const char **stack, GString *function)
{
    size_t length = strcspn(*stack, ";");
    g_string_append_len(g_string_truncate(function, 0), *stack, (gssize)length);
    *stack += length + ((*stack)[length] == ';');
    return length > 0;
}

static void cost_add(FunctionCost *cost, const Sides *sides, bool to_total, bool to_own)
{
    cost->total += to_total ? sides->stack.weight : 0;
    cost->total_before += to_total ? sides->before : 0;
    cost->own += to_own ? sides->stack.weight : 0;
    cost->own_before += to_own ? sides->before : 0;
}

/* Of a Frame too, which begins with one. */
static void cost_clear(void *cost)
{
    g_free(((FunctionCost *)cost)->function);
}

static int by_falling_change(const void *one, const void *other)
{
    double a = function_change(one), b = function_change(other);
    return a != b ? (a < b) - (a > b)
                  : strcmp(((const FunctionCost *)one)->function, ((const FunctionCost *)other)->function);
}

GArray *stacks_functions(const Stacks *after, const Stacks *before)
{
    typedef struct {
        guint index, last_stack;
    } Seen;
    GArray *costs = g_array_new(false, false, sizeof(FunctionCost));
    g_array_set_clear_func(costs, cost_clear);
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GArray) list = list_sides(after, before);
    g_autoptr(GString) function = g_string_new(NULL);
    for (guint i = 0; i < list->len; i++) {
        const Sides *sides = &g_array_index(list, Sides, i);
        for (const char *rest = sides->stack.stack; next_function(&rest, function);) {
            Seen *seen = g_hash_table_lookup(by_name, function->str);
            if (!seen) {
                FunctionCost cost = {.function = g_strdup(function->str)};
                seen = g_memdup2(&(Seen){costs->len, G_MAXUINT}, sizeof *seen);
                g_hash_table_insert(by_name, cost.function, seen);
                g_array_append_val(costs, cost);
            }
            cost_add(&g_array_index(costs, FunctionCost, seen->index), sides, seen->last_stack != i, !*rest);
            seen->last_stack = i;
        }
    }
    g_array_sort(costs, by_falling_change);
    return costs;
}

GArray *stacks_frames(const Stacks *after, const Stacks *before)
{
    GArray *frames = g_array_new(false, false, sizeof(Frame));
    g_array_set_clear_func(frames, cost_clear);
    g_autoptr(GArray) list = list_sides(after, before);
    g_autoptr(GString) function = g_string_new(NULL);
    guint path[LIMIT_STACK_DEPTH] = {0}; /* the frames of the stack before, of which `shared` still hold */
    int shared = 0;
    for (guint i = 0; i < list->len; i++) {
        const Sides *sides = &g_array_index(list, Sides, i);
        const char *rest = sides->stack.stack;
        for (int depth = 0; next_function(&rest, function); depth++) {
            if (depth >= shared ||
                !g_str_equal(g_array_index(frames, Frame, path[depth]).cost.function, function->str)) {
                path[depth] = frames->len;
                shared = depth + 1;
                g_array_append_vals(frames, &(Frame){{.function = g_strdup(function->str)}, depth}, 1);
            }
            cost_add(&g_array_index(frames, Frame, path[depth]).cost, sides, true, !*rest);
        }
    }
    return frames;
}
