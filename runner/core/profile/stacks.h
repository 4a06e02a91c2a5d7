/* Call stacks with weights, and their folded text: a line for each stack, as in "main;parse;malloc 1250". */
#pragma once
#include "core/base/error.h"

/* Stands for what was left out of a stack that is too deep, or of a profile that is too large. */
#define STACKS_OTHER "(other)"

/* Each distinct stack is held once, with the sum of its weights. */
typedef struct Stacks Stacks;

Stacks *stacks_new(void);
void stacks_free(Stacks *stacks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stacks, stacks_free)

/* Adds a stack of `depth` >= 1 functions, outermost first. A name may be any bytes: ';' becomes ':', a control
 * character a space, and what is not UTF-8 U+FFFD; a blank one is left out. A stack of more than LIMIT_STACK_DEPTH
 * loses its middle. A weight that is not above 0 adds nothing. */
void stacks_add(Stacks *stacks, const char *const *functions, size_t depth, double weight);

/* The same for a stack whose functions are joined by ';' already. */
void stacks_add_folded(Stacks *stacks, const char *stack, double weight);

/* Adds all of `from`, with its weights times `scale`: 1.0 / calls turns sums into weights a call. */
void stacks_merge(Stacks *into, const Stacks *from, double scale);

/* Reads folded text, which may have blank lines, CRLF and comments that begin with '#'. An error names the line. */
Stacks *stacks_read(const char *text, GError **error);

/* Folded text, sorted, which reads back as the same stacks. The caller frees it. */
char *stacks_write(const Stacks *stacks);

/* The same in at most `bytes`, 64 or more. Where that is too few, the lightest stacks lose their callers to
 * STACKS_OTHER, and then the lightest of those their function too. The total stays. It then sets *shortened,
 * which may be NULL. */
char *stacks_write_within(const Stacks *stacks, size_t bytes, bool *shortened);

double stacks_total(const Stacks *stacks);

typedef struct {
    const char *stack; /* joined by ';'; borrowed from the Stacks */
    double weight;
} Stack;

/* Orders Stacks, for g_array_sort, so that each comes just before those that continue it. */
int stack_compare(const void *one, const void *other);

/* An array of Stack in that order. The caller frees it. */
GArray *stacks_list(const Stacks *stacks);
