/* A stopped thread's registers, and the form of a call: all that the sampler knows of each architecture. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define MOST_REGISTERS 32

typedef struct {
    uint64_t numbered[MOST_REGISTERS]; /* as DWARF numbers them */
    unsigned count;
    uint64_t pc, sp;
} Registers;

/* False for a thread that has gone or is of another word size, and on an architecture that is not known here. */
bool registers_read(pid_t thread, Registers *registers);

/* How far from the end of these `size` bytes of code is the function that their last instruction calls. 0 unless that
 * is a call to a fixed address. */
int64_t registers_call_distance(const unsigned char *code, size_t size);

/* A stop makes a few system calls, such as epoll_wait, fail with EINTR though no handler runs. This has the kernel
 * make them again, as it does the others. */
void registers_restart_call(pid_t thread);
