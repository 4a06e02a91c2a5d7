/* Valgrind's client requests are a fixed part of its binary interface. They are spelled out here, since its header
 * would make Valgrind a requirement for building the library, which pip does on users' machines. */
#include "lib/counting.h"
#include <alloca.h>
#include <stdint.h>

#define PAGE_BYTES 4096
#define CALLGRIND_REQUEST(number) ('C' << 24 | 'T' << 16 | (number))
enum {
    DUMP_COUNTS = CALLGRIND_REQUEST(0),
    ZERO_COUNTS = CALLGRIND_REQUEST(1),
    TOGGLE_COUNTING = CALLGRIND_REQUEST(2),
    START_COUNTING = CALLGRIND_REQUEST(4),
    STOP_COUNTING = CALLGRIND_REQUEST(5),
};

/* On a real CPU the rotations add up to nothing. */
static inline __attribute__((always_inline)) void ask_callgrind(uintptr_t request)
{
    __attribute__((unused)) volatile uintptr_t words[6] = {request};
#if defined(__x86_64__)
    __asm__ volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi; xchgq %%rbx, %%rbx"
                     :
                     : "a"(words)
                     : "rdx", "cc", "memory");
#elif defined(__aarch64__)
    __asm__ volatile("mov x4, %0; ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61;"
                     "orr x10, x10, x10"
                     :
                     : "r"(words)
                     : "x3", "x4", "cc", "memory");
#endif
}

void counting_toggle(void)
{
    ask_callgrind(TOGGLE_COUNTING);
}

/* The CLI leaves this function's own instructions out, by its name. */
__attribute__((noinline)) void tailmark_counted_call(void (*call)(void *), void *context)
{
    ask_callgrind(START_COUNTING);
    ask_callgrind(ZERO_COUNTS);
    call(context);
    ask_callgrind(DUMP_COUNTS);
    ask_callgrind(STOP_COUNTING);
}

/* The environment lies at the top of the stack, and libc's string functions take other paths near the edge of a page.
 * So the call starts at the same place in a page, whatever lies above it. */
void counting_call(void (*call)(void *), void *context)
{
    void *gap = alloca((uintptr_t)__builtin_frame_address(0) % PAGE_BYTES + 1);
    tailmark_counted_call(call, context);
    __asm__ volatile("" : : "r"(gap) : "memory");
}
