/* Joins native and Python frames, and cuts a stack at both ends. */
#include "profile/sampler/charging.h"
#include "profile/python/marker.h"
#include "profile/sampler/symbols.h"

static const char *const timing_loops[] = {"work_time", "tailmark_python_time", NULL};

static const Function *function_at(const GArray *functions, guint index)
{
    return &g_array_index(functions, Function, index);
}

static bool has_marker(const GArray *functions)
{
    return g_str_equal(function_at(functions, 0)->name, MARKER_FUNCTION);
}

static void add_python(GArray *stack, const char *marked)
{
    Function function = symbols_of_python(marked);
    g_array_append_val(stack, function);
}

/* A function that ends by calling another gives up its frame, and is known only by what its caller called. Where it
 * does have a frame, the two fold into one. */
static void add_called(GArray *stack, const Trace *trace, Dwarf_Addr called)
{
    const Function *function = called ? function_at(symbols_at(trace->code, called), 0) : NULL;
    if (function && function->kind == CODE_OWN && !g_strv_contains(timing_loops, function->name))
        g_array_append_vals(stack, function, 1);
}

/* The timing loop calls the operation through a pointer, as it does a `wait` hook. */
static bool hides_operation(const Trace *trace, size_t loop)
{
    return loop > 0 && !symbols_called_at(trace->code, trace->addresses[loop]) &&
           function_at(symbols_at(trace->code, trace->addresses[loop - 1]), 0)->kind != CODE_OWN;
}

/* Outermost first. Below a Python frame, only the user's own native code is kept. */
static void join_frames(GArray *stack, const Trace *trace)
{
    size_t marked = 0, python = trace->python_depth;
    for (size_t i = 0; i < trace->depth; i++)
        marked += has_marker(symbols_at(trace->code, trace->addresses[i]));
    while (python > marked) /* those that the unwinding did not reach */
        add_python(stack, trace->python[--python]);
    bool in_python = stack->len > 0;
    for (size_t i = trace->depth; i-- > 0;) {
        const GArray *functions = symbols_at(trace->code, trace->addresses[i]);
        if (has_marker(functions) && python) {
            add_python(stack, trace->python[--python]);
            in_python = true;
        } else if (g_strv_contains(timing_loops, function_at(functions, 0)->name)) {
            g_array_set_size(stack, 0);
            in_python = false;
            add_called(stack, trace, hides_operation(trace, i) ? trace->operation : 0);
        } else {
            for (guint j = 0; j < functions->len; j++)
                if (!in_python || function_at(functions, j)->kind == CODE_OWN)
                    g_array_append_vals(stack, function_at(functions, j), 1);
            if (i > 0 && function_at(functions, 0)->kind != CODE_UNNAMED)
                add_called(stack, trace, symbols_called_at(trace->code, trace->addresses[i]));
        }
    }
}

void charging_fold(GString *out, const Trace *trace, bool waits)
{
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(Function));
    join_frames(stack, trace);
    CodeKind best = CODE_RUNTIME;
    for (guint i = 0; i < stack->len; i++)
        best = MAX(best, function_at(stack, i)->kind);
    CodeKind shown = MIN(best, CODE_LIBRARY), charged = waits ? best : shown;
    guint depth = stack->len;
    while (depth && function_at(stack, depth - 1)->kind < charged)
        depth--;
    const char *last = NULL;
    for (guint i = 0; i < depth; i++) {
        const Function *function = function_at(stack, i);
        if (function->kind < shown || function->name == last) /* a recursion is one frame */
            continue;
        g_string_append_printf(out, "%s%s", last ? ";" : "", function->name);
        last = function->name;
    }
    if (!last)
        g_string_append(out, trace->depth ? "(the timing loop)" : PROCESS_ITSELF);
}
