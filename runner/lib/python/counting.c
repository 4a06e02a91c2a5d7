/* What tailmark/counting.py calls through ctypes. Python's functions are passed in, so one build serves every version.
 *
 * Callgrind sees only the interpreter's functions. To tell Python's apart, each chain of Python calls is evaluated
 * through its own copy of a few instructions, a marker, and Callgrind then says what ran below each marker. */
#include "lib/counting.h"
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>

#define MOST_CHAINS 8192 /* further ones are charged to their callers */
#define MARKER_BYTES 32
#define CODE_IN_FRAME 4 /* the pointer that is a frame's code, up to Python 3.11 */

typedef void *Evaluate(void *thread, void *frame, int throwing);
typedef void *Marker(void *thread, void *frame, int throwing, Evaluate *evaluate);

/* Python's PyMemAllocatorEx, and its domains PYMEM_DOMAIN_MEM and PYMEM_DOMAIN_OBJ. */
typedef struct {
    void *context;
    void *(*allocate)(void *context, size_t size);
    void *(*allocate_zeros)(void *context, size_t count, size_t size);
    void *(*resize)(void *context, void *block, size_t size);
    void (*release)(void *context, void *block);
} Allocator;
enum { FIRST_DOMAIN = 1, DOMAIN_COUNT = 3 };

typedef struct {
    void *(*call)(void *callable); /* PyObject_CallNoArgs */
    void (*hold)(void *object), (*release)(void *object);
    void *(*code_of)(void *frame); /* PyUnstable_InterpreterFrame_GetCode, or NULL before Python 3.12 */
    Evaluate *(*get_evaluate)(void *interpreter);
    void (*set_evaluate)(void *interpreter, Evaluate *evaluate);
    void (*get_allocator)(int domain, Allocator *allocator), (*set_allocator)(int domain, Allocator *allocator);
    void *interpreter, *operation, *wait; /* the last may be NULL */
    void *output;
} PythonCall;

typedef struct {
    void *code, *marker;
    int caller, first_callee, next_callee; /* 0 for none */
} Chain;

static PythonCall python;
static Evaluate *usual_evaluate;
static Chain *chains;
static int chain_count = 1;
static _Thread_local int current_chain;

/* What the allocator does depends on all that the process did before, down to reading its environment, and moved counts
 * by 1%. So it is not counted, and each use costs what these functions do, which is about its usual price. */
static void *allocate(void *usual, size_t size)
{
    counting_toggle();
    void *block = ((Allocator *)usual)->allocate(((Allocator *)usual)->context, size);
    counting_toggle();
    return block;
}

static void *allocate_zeros(void *usual, size_t count, size_t size)
{
    counting_toggle();
    void *block = ((Allocator *)usual)->allocate_zeros(((Allocator *)usual)->context, count, size);
    counting_toggle();
    return block;
}

static void *resize(void *usual, void *block, size_t size)
{
    counting_toggle();
    block = ((Allocator *)usual)->resize(((Allocator *)usual)->context, block, size);
    counting_toggle();
    return block;
}

static void release(void *usual, void *block)
{
    counting_toggle();
    ((Allocator *)usual)->release(((Allocator *)usual)->context, block);
    counting_toggle();
}

/* Calls its fourth argument with the first three. */
extern const char marker_code[MARKER_BYTES] __attribute__((visibility("hidden")));
__asm__(".pushsection .rodata; .balign 32; marker_code:\n"
#if defined(__x86_64__)
        "sub $8, %rsp; call *%rcx; add $8, %rsp; ret\n"
#elif defined(__aarch64__)
        "stp x29, x30, [sp, #-16]!; blr x3; ldp x29, x30, [sp], #16; ret\n"
#endif
        ".fill 32; .popsection");

static bool make_markers(void)
{
    size_t size = (size_t)MOST_CHAINS * MARKER_BYTES;
    char *markers = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    chains = mmap(NULL, MOST_CHAINS * sizeof *chains, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (markers == MAP_FAILED || chains == MAP_FAILED)
        return false;
    for (size_t i = 0; i < MOST_CHAINS; i++)
        chains[i].marker = memcpy(markers + i * MARKER_BYTES, marker_code, MARKER_BYTES);
    return mprotect(markers, size, PROT_READ | PROT_EXEC) == 0;
}

/* The chain that a call of `code` leads to. A function that calls itself stays in its own. */
static int chain_after(int caller, void *code)
{
    if (chains[caller].code == code)
        return caller;
    int *link = &chains[caller].first_callee;
    while (*link && chains[*link].code != code)
        link = &chains[*link].next_callee;
    if (!*link && chain_count < MOST_CHAINS) {
        *link = chain_count++;
        chains[*link].caller = caller;
        python.hold(chains[*link].code = code);
    }
    return *link ? *link : caller;
}

static void *evaluate_marked(void *thread, void *frame, int throwing)
{
    void *code = python.code_of ? python.code_of(frame) : ((void **)frame)[CODE_IN_FRAME];
    int caller = current_chain, chain = chain_after(caller, code);
    if (python.code_of)
        python.release(code);
    if (chain == caller)
        return usual_evaluate(thread, frame, throwing);
    current_chain = chain;
    void *result = ((Marker *)chains[chain].marker)(thread, frame, throwing, usual_evaluate);
    current_chain = caller;
    return result;
}

static void call_python(void *unused)
{
    python.output = python.call(python.operation);
    if (!python.output || !python.wait)
        return;
    void *waited = python.call(python.wait);
    python.release(waited ? waited : python.output);
    python.output = waited ? python.output : NULL;
}

/* Gives the call's output, or NULL with Python's exception set. A process makes at most one marked call. */
void *tailmark_python_count(const PythonCall *call, bool marked)
{
    python = *call;
    marked = marked && make_markers();
    usual_evaluate = python.get_evaluate(python.interpreter);
    if (marked)
        python.set_evaluate(python.interpreter, evaluate_marked);
    static Allocator usual[DOMAIN_COUNT];
    for (int domain = FIRST_DOMAIN; domain < DOMAIN_COUNT; domain++) {
        python.get_allocator(domain, &usual[domain]);
        python.set_allocator(domain, &(Allocator){&usual[domain], allocate, allocate_zeros, resize, release});
    }
    counting_call(call_python, NULL);
    for (int domain = FIRST_DOMAIN; domain < DOMAIN_COUNT; domain++)
        python.set_allocator(domain, &usual[domain]);
    python.set_evaluate(python.interpreter, usual_evaluate);
    return python.output;
}

/* The chains of the marked call are numbered from 1, each after its caller. NULL beyond the last. */
const Chain *tailmark_python_chain(int number)
{
    return number < chain_count ? &chains[number] : NULL;
}
