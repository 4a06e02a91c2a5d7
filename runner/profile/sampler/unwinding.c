/* Every call of a command is a new process with its files at new addresses, and libdw takes far longer to open a file
 * than to unwind. So each program has one layout for good, and addresses are moved into it as libdw reads them. */
#include "profile/sampler/unwinding.h"
#include "profile/python/marker.h"
#include "profile/sampler/symbols.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#define FIRST_PLACE (UINT64_C(1) << 44)
#define PLACE_BYTES (UINT64_C(1) << 34)
#define VDSO "[vdso]"
#define SAMPLES_BETWEEN_REREADS 16

typedef struct {
    Dwfl *code;
    GHashTable *modules; /* by path; NULL for a file that is no code */
    bool attached;
} Layout;

typedef struct {
    uint64_t start, end;
    uint64_t shift; /* into the layout */
} Mapping;

struct Process {
    Layout *layout;
    GArray *mappings;         /* the executable ones, ascending */
    GHashTable *python_names; /* by their address in the process */
    int until_reread;
};

/* The unwinding in hand, for libdw's callbacks. */
static struct {
    const Snapshot *snapshot;
    const Process *process;
    Trace *trace;
    bool left_known_code;
} current;

Process *process_new(void)
{
    Process *process = g_rc_box_new0(Process);
    process->mappings = g_array_new(false, false, sizeof(Mapping));
    process->python_names = g_hash_table_new(NULL, NULL);
    return process;
}

Process *process_share(Process *process)
{
    return g_rc_box_acquire(process);
}

static void process_clear(void *data)
{
    Process *process = data;
    g_array_unref(process->mappings);
    g_hash_table_unref(process->python_names);
}

void process_release(Process *process)
{
    g_rc_box_release_full(process, process_clear);
}

static size_t read_memory(pid_t thread, uint64_t address, void *to, size_t size)
{
    struct iovec from = {(void *)(uintptr_t)address, size}; // NOLINT(performance-no-int-to-ptr): another process's
    ssize_t length = process_vm_readv(thread, &(struct iovec){to, size}, 1, &from, 1, 0);
    return length > 0 ? (size_t)length : 0;
}

void snapshot_take(Snapshot *snapshot, pid_t thread, const Registers *registers)
{
    snapshot->thread = thread;
    snapshot->registers = *registers;
    snapshot->size = read_memory(thread, registers->sp, snapshot->stack, sizeof snapshot->stack);
}

static Layout *layout_of(const char *program)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = symbols_find_debuginfo};
    static GHashTable *layouts;
    if (!layouts)
        layouts = g_hash_table_new(g_str_hash, g_str_equal);
    Layout *layout = g_hash_table_lookup(layouts, program);
    if (!layout) {
        layout = g_new(Layout, 1);
        *layout = (Layout){dwfl_begin(&callbacks), g_hash_table_new(g_str_hash, g_str_equal)};
        g_hash_table_insert(layouts, g_strdup(program), layout);
    }
    return layout;
}

/* Every process has the same one, so the sampler's own serves. */
static int open_vdso(size_t size)
{
    int file = memfd_create("vdso", MFD_CLOEXEC);
    if (write(file, (void *)getauxval(AT_SYSINFO_EHDR), size) > 0) // NOLINT(performance-no-int-to-ptr)
        return file;
    close(file);
    return -1;
}

static Dwfl_Module *module_of(Layout *layout, const char *path, size_t size)
{
    void *module = NULL;
    if (g_hash_table_lookup_extended(layout->modules, path, NULL, &module))
        return module;
    int file = g_str_equal(path, VDSO) ? open_vdso(size) : *path == '/' ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file >= 0) {
        dwfl_report_begin_add(layout->code);
        module = dwfl_report_elf(layout->code, path, path, file,
                                 FIRST_PLACE + PLACE_BYTES * g_hash_table_size(layout->modules), false);
        dwfl_report_end(layout->code, NULL, NULL);
        if (!module)
            close(file);
    }
    g_hash_table_insert(layout->modules, g_strdup(path), module);
    return module;
}

/* Where the layout has the byte at that offset of the module's file, or `otherwise`. */
static uint64_t place_in_layout(Dwfl_Module *module, uint64_t offset, uint64_t otherwise)
{
    Dwarf_Addr bias = 0;
    Elf *elf = module ? dwfl_module_getelf(module, &bias) : NULL;
    uint64_t page = (uint64_t)getpagesize();
    GElf_Phdr segment;
    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && segment.p_offset / page * page <= offset &&
            offset < segment.p_offset + segment.p_filesz)
            return bias + segment.p_vaddr + offset - segment.p_offset;
    return otherwise;
}

/* Keeps what it had if the process has ended. */
static void read_mappings(Process *process, pid_t thread)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/exe", thread), *path = g_strdup_printf("/proc/%d/maps", thread);
    g_autofree char *program = g_file_read_link(link, NULL), *text = NULL;
    if (!program || !g_file_get_contents(path, &text, NULL, NULL) || !*text)
        return;
    process->layout = layout_of(program);
    g_array_set_size(process->mappings, 0);
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) && *line;) {
        Mapping mapping = {.start = strtoull(line, &line, 16)};
        mapping.end = strtoull(line + 1, &line, 16);
        if (line[3] != 'x')
            continue;
        uint64_t offset = strtoull(line + strlen(" r-xp"), &line, 16);
        Dwfl_Module *module = module_of(process->layout, line + strcspn(line, "/["), mapping.end - mapping.start);
        /* Code from no file, as a JIT compiler's, is moved to where no module is. */
        mapping.shift = place_in_layout(module, offset, FIRST_PLACE - PLACE_BYTES) - mapping.start;
        g_array_append_val(process->mappings, mapping);
    }
}

static int by_address(const void *address, const void *mapping)
{
    uint64_t wanted = *(const uint64_t *)address;
    return (wanted >= ((const Mapping *)mapping)->end) - (wanted < ((const Mapping *)mapping)->start);
}

static const Mapping *mapping_at(const Process *process, uint64_t address)
{
    const GArray *all = process->mappings;
    return all->len ? bsearch(&address, all->data, all->len, sizeof(Mapping), by_address) : NULL;
}

static uint64_t moved(uint64_t word)
{
    const Mapping *mapping = mapping_at(current.process, word);
    return mapping ? word + mapping->shift : word;
}

static pid_t next_thread(Dwfl *code, void *unused, void **visited)
{
    pid_t id = !*visited;
    *visited = code;
    return id;
}

static bool read_word(Dwfl *code, Dwarf_Addr address, Dwarf_Word *word, void *unused)
{
    const Snapshot *snapshot = current.snapshot;
    uint64_t offset = address - snapshot->registers.sp;
    if (offset >= snapshot->size || snapshot->size - offset < sizeof *word)
        return false;
    memcpy(word, (const char *)snapshot->stack + offset, sizeof *word);
    *word = moved(*word);
    return true;
}

static bool give_registers(Dwfl_Thread *thread, void *unused)
{
    const Registers *registers = &current.snapshot->registers;
    Dwarf_Word words[MOST_REGISTERS];
    for (unsigned i = 0; i < registers->count; i++)
        words[i] = moved(registers->numbered[i]);
    dwfl_thread_state_register_pc(thread, moved(registers->pc));
    return dwfl_thread_state_registers(thread, 0, registers->count, words);
}

static int add_frame(Dwfl_Frame *frame, void *unused)
{
    Trace *trace = current.trace;
    Dwarf_Addr address;
    bool is_interrupted;
    if (!dwfl_frame_pc(frame, &address, &is_interrupted))
        return DWARF_CB_ABORT;
    trace->addresses[trace->depth++] = address - !is_interrupted; /* within the call, not after it */
    current.left_known_code |= !dwfl_addrmodule(trace->code, address);
    return trace->depth < MOST_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static void unwind(const Snapshot *snapshot, const Process *process, Trace *trace)
{
    static const Dwfl_Thread_Callbacks callbacks = {
        .next_thread = next_thread, .memory_read = read_word, .set_initial_registers = give_registers};
    Layout *layout = process->layout;
    current.snapshot = snapshot;
    current.process = process;
    current.trace = trace;
    current.left_known_code = false;
    trace->depth = 0;
    trace->code = layout ? layout->code : NULL;
    trace->operation = moved(snapshot->operation);
    if (layout && (layout->attached || (layout->attached = dwfl_attach_state(layout->code, NULL, 1, &callbacks, NULL))))
        dwfl_getthread_frames(layout->code, 1, add_frame, NULL);
}

static const char *python_name(Process *process, pid_t thread, const char *address)
{
    static GHashTable *names;
    const char *name = g_hash_table_lookup(process->python_names, address);
    char text[MARKER_NAME_BYTES + 2] = {0};
    if (name || !read_memory(thread, (uintptr_t)address, text, MARKER_NAME_BYTES))
        return name;
    if (!names)
        names = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    g_autoptr(GBytes) bytes = g_bytes_new(text, sizeof text);
    if (!g_hash_table_contains(names, bytes))
        g_hash_table_add(names, g_bytes_ref(bytes));
    name = g_bytes_get_data(g_hash_table_lookup(names, bytes), NULL);
    g_hash_table_insert(process->python_names, (void *)address, (void *)name);
    return name;
}

static void find_markers(const Snapshot *snapshot, Process *process, Trace *trace)
{
    trace->python_depth = 0;
    for (size_t at = 0; at + sizeof(Marker) <= snapshot->size && trace->python_depth < MOST_FRAMES;
         at += sizeof(uint64_t)) {
        Marker marker;
        memcpy(&marker, (const char *)snapshot->stack + at, sizeof marker);
        if (marker.seal == (MARKER_SEAL ^ (snapshot->registers.sp + at)))
            trace->python[trace->python_depth++] = python_name(process, snapshot->thread, marker.name);
    }
}

void snapshot_unwind(const Snapshot *snapshot, Process *process, Trace *trace)
{
    find_markers(snapshot, process, trace);
    if (!mapping_at(process, snapshot->registers.pc))
        read_mappings(process, snapshot->thread);
    unwind(snapshot, process, trace);
    if (!current.left_known_code || process->until_reread-- > 0)
        return;
    /* A caller may be in a library that was loaded since. */
    process->until_reread = SAMPLES_BETWEEN_REREADS;
    read_mappings(process, snapshot->thread);
    unwind(snapshot, process, trace);
}
