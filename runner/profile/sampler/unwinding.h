/* Turns a thread's registers and a copy of its stack into addresses, with libdw. */
#pragma once
#include "profile/sampler/registers.h"
#include <elfutils/libdwfl.h>
#include <glib.h>

#define COPIED_STACK_BYTES (64 << 10)
#define MOST_FRAMES 512

/* The code that one process has loaded. Its threads share it. */
typedef struct Process Process;

Process *process_new(void);
Process *process_share(Process *process);
void process_release(Process *process);

typedef struct {
    pid_t thread;
    uint64_t operation; /* as in SamplerControl */
    Registers registers;
    size_t size;
    uint64_t stack[COPIED_STACK_BYTES / sizeof(uint64_t)]; /* from the stack pointer up */
} Snapshot;

/* Copies the stack of a thread that stands still with these registers. */
void snapshot_take(Snapshot *snapshot, pid_t thread, const Registers *registers);

/* Both lists are innermost first. What they point to lasts as long as the sampler. */
typedef struct {
    Dwfl *code; /* in which the addresses lie; NULL if there are none */
    Dwarf_Addr operation;
    size_t depth, python_depth;
    Dwarf_Addr addresses[MOST_FRAMES];
    const char *python[MOST_FRAMES]; /* the names in markers */
} Trace;

/* The thread may have gone on, or ended, meanwhile. */
void snapshot_unwind(const Snapshot *snapshot, Process *process, Trace *trace);
