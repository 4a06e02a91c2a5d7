/* Reads registers and calls on x86-64 and AArch64. */
#include "profile/sampler/registers.h"
#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#define RESTART_UNLESS_HANDLED 514 /* the kernel's ERESTARTNOHAND */

#if defined(__x86_64__) || defined(__aarch64__)
static bool transfer(int request, pid_t thread, struct user_regs_struct *all)
{
    struct iovec place = {all, sizeof *all};
    return ptrace(request, thread, NT_PRSTATUS, &place) == 0 && place.iov_len == sizeof *all;
}
#endif

bool registers_read(pid_t thread, Registers *registers)
{
#if defined(__x86_64__)
    struct user_regs_struct r = {0};
    bool read = transfer(PTRACE_GETREGSET, thread, &r);
    *registers = (Registers){{r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9, r.r10, r.r11, r.r12,
                              r.r13, r.r14, r.r15, r.rip},
                             .count = 17,
                             .pc = r.rip,
                             .sp = r.rsp};
    return read;
#elif defined(__aarch64__)
    struct user_regs_struct r = {0};
    bool read = transfer(PTRACE_GETREGSET, thread, &r);
    *registers = (Registers){.numbered[31] = r.sp, .count = 32, .pc = r.pc, .sp = r.sp};
    memcpy(registers->numbered, r.regs, sizeof r.regs);
    return read;
#else
    return false;
#endif
}

int64_t registers_call_distance(const unsigned char *code, size_t size)
{
    int32_t word;
    if (size <= sizeof word)
        return 0;
    memcpy(&word, code + size - sizeof word, sizeof word);
#if defined(__x86_64__)
    return code[size - sizeof word - 1] == 0xe8 ? word : 0;
#else
    return (uint32_t)word >> 26 == 0x25 ? ((int32_t)((uint32_t)word << 6) >> 4) - 4 : 0; /* BL, in words from itself */
#endif
}

void registers_restart_call(pid_t thread)
{
#if defined(__x86_64__)
    struct user_regs_struct r;
    if (!transfer(PTRACE_GETREGSET, thread, &r) || (int64_t)r.orig_rax < 0 || r.orig_rax == SYS_close ||
        (int64_t)r.rax != -EINTR)
        return;
    r.rax = (uint64_t)-RESTART_UNLESS_HANDLED;
    transfer(PTRACE_SETREGSET, thread, &r);
#endif
}
