/* Call stacks with weights, and their folded text. */
#include "core/profile/stacks.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/json/reader.h"

/* Far from where sums and scaled weights overflow. */
#define HEAVIEST_TOTAL 1e30
#define LIGHTEST_WEIGHT 1e-30
#define OTHER_LINE_BYTES (sizeof STACKS_OTHER + NUMBER_TEXT_SIZE + 1)

struct Stacks {
    GHashTable *by_text; /* of Stack, each in one block with its text */
    GString *scratch;
};

Stacks *stacks_new(void)
{
    Stacks *stacks = g_new(Stacks, 1);
    *stacks = (Stacks){g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free), g_string_new(NULL)};
    return stacks;
}

void stacks_free(Stacks *stacks)
{
    if (!stacks)
        return;
    g_hash_table_unref(stacks->by_text);
    g_string_free(stacks->scratch, true);
    g_free(stacks);
}

static void add_clean(Stacks *stacks, const char *text, double weight)
{
    if (!(weight > 0))
        return;
    Stack *stack = g_hash_table_lookup(stacks->by_text, text);
    if (!stack) {
        size_t size = strlen(text) + 1;
        stack = g_malloc(sizeof *stack + size);
        *stack = (Stack){.stack = memcpy(stack + 1, text, size)};
        g_hash_table_insert(stacks->by_text, stack + 1, stack);
    }
    stack->weight += weight;
}

/* In place, in valid UTF-8. Gives the depth. */
static size_t clean_names(GString *stack)
{
    char *to = stack->str, *name = to;
    size_t depth = 0;
    for (const char *from = to, *end = from + stack->len; from <= end; from++) {
        unsigned char byte = from < end ? (unsigned char)*from : ';';
        if (byte == 0xC2 && (unsigned char)from[1] < 0xA0) { /* a control character of two bytes */
            from++;
            byte = ' ';
        }
        if (byte == ';') {
            while (to > name && to[-1] == ' ')
                to--;
            depth += to > name;
            if (to > name)
                *to++ = ';';
            name = to;
        } else if (byte > ' ' && byte != 0x7F) {
            *to++ = (char)byte;
        } else if (to > name) {
            *to++ = ' ';
        }
    }
    g_string_truncate(stack, depth ? (size_t)(to - stack->str) - 1 : 0);
    return depth;
}

static const char *after_functions(const char *stack, size_t count)
{
    while (count--)
        stack = strchr(stack, ';') + 1;
    return stack;
}

static void cut_middle(GString *stack, size_t depth)
{
    const char *from = after_functions(stack->str, LIMIT_STACK_DEPTH / 2);
    gssize at = from - stack->str;
    g_string_erase(stack, at, after_functions(from, depth - LIMIT_STACK_DEPTH + 1) - from);
    g_string_insert(stack, at, STACKS_OTHER ";");
}

static void add_scratch(Stacks *stacks, double weight)
{
    GString *stack = stacks->scratch;
    if (!g_utf8_validate(stack->str, -1, NULL)) {
        g_autofree char *valid = g_utf8_make_valid(stack->str, -1);
        g_string_assign(stack, valid);
    }
    size_t depth = clean_names(stack);
    if (depth > LIMIT_STACK_DEPTH)
        cut_middle(stack, depth);
    if (stack->str[0] == '#') /* it would read back as a comment */
        stack->str[0] = '_';
    add_clean(stacks, depth ? stack->str : STACKS_OTHER, weight);
}

void stacks_add(Stacks *stacks, const char *const *functions, size_t depth, double weight)
{
    GString *stack = g_string_truncate(stacks->scratch, 0);
    for (size_t i = 0; i < depth; i++) {
        size_t start = stack->len;
        g_strdelimit(g_string_append(stack, functions[i])->str + start, ";", ':');
        g_string_append_c(stack, ';');
    }
    add_scratch(stacks, weight);
}

void stacks_add_folded(Stacks *stacks, const char *stack, double weight)
{
    g_string_assign(stacks->scratch, stack);
    add_scratch(stacks, weight);
}

void stacks_merge(Stacks *into, const Stacks *from, double scale)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, from->by_text);
    for (void *item; g_hash_table_iter_next(&each, NULL, &item);)
        add_clean(into, ((const Stack *)item)->stack, ((const Stack *)item)->weight * scale);
}

static bool read_line(Stacks *stacks, const char *start, const char *end, double *total, GError **error)
{
    while (end > start && g_ascii_isspace(end[-1]))
        end--;
    if (end == start || start[strspn(start, " \t")] == '#')
        return true;
    const char *number = end;
    while (number > start && !g_ascii_isspace(number[-1]))
        number--;
    double weight = 0;
    if (number == start || !g_ascii_isdigit(*number) || json_scan_number(number, &weight) != end)
        return fail(error, ERROR_INVALID, "a folded stack is its functions, a space and a weight, as in 'main;f 12'");
    if (!((*total += weight) <= HEAVIEST_TOTAL))
        return fail(error, ERROR_INVALID, "the weights add up to more than %g", HEAVIEST_TOTAL);
    g_string_append_len(g_string_truncate(stacks->scratch, 0), start, number - start);
    add_scratch(stacks, weight < LIGHTEST_WEIGHT ? 0 : weight);
    return true;
}

Stacks *stacks_read(const char *text, GError **error)
{
    g_autoptr(Stacks) stacks = stacks_new();
    double total = 0;
    for (size_t line = 1; *text; line++) {
        const char *end = text + strcspn(text, "\r\n");
        if (!read_line(stacks, text, end, &total, error)) {
            g_prefix_error(error, "line %zu: ", line);
            return NULL;
        }
        text = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    }
    return g_steal_pointer(&stacks);
}

int stack_compare(const void *one, const void *other)
{
    const unsigned char *a = (const void *)((const Stack *)one)->stack,
                        *b = (const void *)((const Stack *)other)->stack;
    for (; *a && *a == *b; a++)
        b++;
    return (*a == ';' ? 1 : *a) - (*b == ';' ? 1 : *b);
}

GArray *stacks_list(const Stacks *stacks)
{
    GArray *list = g_array_sized_new(false, false, sizeof(Stack), g_hash_table_size(stacks->by_text));
    GHashTableIter each;
    g_hash_table_iter_init(&each, stacks->by_text);
    for (void *item; g_hash_table_iter_next(&each, NULL, &item);)
        g_array_append_vals(list, item, 1);
    g_array_sort(list, stack_compare);
    return list;
}

/* In one order, so that equal stacks have equal totals to the last bit. */
double stacks_total(const Stacks *stacks)
{
    g_autoptr(GArray) list = stacks_list(stacks);
    double total = 0;
    for (guint i = 0; i < list->len; i++)
        total += g_array_index(list, Stack, i).weight;
    return total;
}

char *stacks_write(const Stacks *stacks)
{
    g_autoptr(GArray) list = stacks_list(stacks);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < list->len; i++) {
        const Stack *stack = &g_array_index(list, Stack, i);
        char number[NUMBER_TEXT_SIZE];
        g_string_append(g_string_append(text, stack->stack), " ");
        g_string_append(g_string_append_len(text, number, (gssize)number_text(number, stack->weight)), "\n");
    }
    return g_string_free(text, false);
}

static size_t line_bytes(const Stack *stack)
{
    char number[NUMBER_TEXT_SIZE];
    return strlen(stack->stack) + number_text(number, stack->weight) + 2;
}

static int heaviest_first(const void *one, const void *other)
{
    double a = ((const Stack *)one)->weight, b = ((const Stack *)other)->weight;
    return (a < b) - (a > b);
}

/* Moves the heaviest stacks that fit in `room` to `kept`, and the functions of the others to `rest`. Gives the room
 * that is left. A stack that may yet gain weight is never kept, since its line would grow. */
static size_t keep_heaviest(const Stacks *stacks, size_t room, Stacks *kept, Stacks *rest, bool is_last)
{
    g_autoptr(GArray) list = stacks_list(stacks);
    g_array_sort(list, heaviest_first);
    for (guint i = 0; i < list->len; i++) {
        const Stack *stack = &g_array_index(list, Stack, i);
        const char *last = strrchr(stack->stack, ';'), *function = last ? last + 1 : stack->stack;
        bool is_other = g_str_equal(function, STACKS_OTHER);
        if (!is_other && (is_last || !g_str_has_prefix(stack->stack, STACKS_OTHER ";")) && line_bytes(stack) <= room) {
            room -= line_bytes(stack);
            add_clean(kept, stack->stack, stack->weight);
        } else if (is_other || is_last) {
            add_clean(rest, STACKS_OTHER, stack->weight);
        } else {
            stacks_add(rest, (const char *[]){STACKS_OTHER, function}, 2, stack->weight);
        }
    }
    return room;
}

char *stacks_write_within(const Stacks *stacks, size_t bytes, bool *shortened)
{
    g_autofree char *whole = stacks_write(stacks);
    if (strlen(whole) <= bytes)
        return g_steal_pointer(&whole);
    if (shortened)
        *shortened = true;
    g_autoptr(Stacks) kept = stacks_new();
    g_autoptr(Stacks) functions = stacks_new();
    size_t room = bytes - OTHER_LINE_BYTES, for_functions = room / 4;
    room = keep_heaviest(stacks, room - for_functions, kept, functions, false) + for_functions;
    keep_heaviest(functions, room, kept, kept, true);
    return stacks_write(kept);
}
