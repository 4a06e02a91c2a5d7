/* libdw finds symbols and inlined functions, and libiberty demangles them. */
#include "profile/sampler/symbols.h"
#include "profile/sampler/registers.h"
#include <dlfcn.h>
#include <dwarf.h>
#include <gnu/lib-names.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or the next header declares it otherwise than the C library */
#include <libiberty/demangle.h>

#define LONGEST_NAME 300 /* bytes; templates have no end */

enum {
    LOADER_FILE,
    PYTHON_FILE,
    RUNTIME_FILE,
    RUNTIME_NAME,
    RUNTIME_SOURCE,
    LIBRARY_FILE,
    PYTHON_PART,
    CLONE_SUFFIX,
    PATTERN_COUNT
};

static const char *const pattern_texts[PATTERN_COUNT] = {
    [LOADER_FILE] = "/ld-[^/]*$",
    [PYTHON_FILE] = "/(lib)?python[0-9.]*[a-z]?(\\.so[0-9.]*)?$|/lib-dynload/",
    [RUNTIME_FILE] = "^\\[|/lib(c|m|mvec|dl|rt|pthread|gcc_s|stdc\\+\\+|c\\+\\+(abi)?|g?omp|ffi|std)[-.][^/]*$|"
                     "/(_tailmark|python_frames)\\.so$",
    [RUNTIME_NAME] = "^(__|_start$|_IO_)|^[<&*]*(mut |const )?(std|core|alloc|hashbrown)::|"
                     "^<[^:]* as (std|core|alloc)::|^(runtime|internal|syscall|sync|time|os)[./]",
    [RUNTIME_SOURCE] = "^/usr/(include/(c\\+\\+|[^/]*-linux-[^/]*)|lib/(gcc|llvm[^/]*|clang))/|^/rustc/",
    [LIBRARY_FILE] = "^(/usr(/local)?)?/lib(32|64)?/|^/nix/store/|/(site|dist)-packages/|/lib/python3[0-9.]*t?/|"
                     "/\\.cargo/(registry|git)/|/pkg/mod/|^<frozen ",
    [PYTHON_PART] = "<(listcomp|dictcomp|setcomp|genexpr)>$",
    [CLONE_SUFFIX] = "(\\.(constprop|isra|part|cold|lto_priv|llvm|localalias|abi0)(\\.[0-9]+)?)+$|@.*$",
};

static GRegex *pattern(int which)
{
    static GRegex *compiled[PATTERN_COUNT];
    if (!compiled[which])
        compiled[which] = g_regex_new(pattern_texts[which], G_REGEX_RAW, 0, NULL);
    return compiled[which];
}

static bool matches(int which, const char *text)
{
    return text && g_regex_match(pattern(which), text, 0, NULL);
}

/* Takes over the name, and makes it fit a folded stack. */
static Function function_new(char *name, CodeKind kind)
{
    if (strlen(name) > LONGEST_NAME)
        name[LONGEST_NAME] = '\0';
    Function function = {g_intern_string(g_strdelimit(g_strdelimit(name, ";", ','), "\n\r", ' ')), kind};
    g_free(name);
    return function;
}

/* `source` may be NULL. */
static Function native_function(const char *symbol, const char *source, CodeKind of_file)
{
    g_autofree char *plain = g_regex_replace_literal(pattern(CLONE_SUFFIX), symbol, -1, 0, "", 0, NULL);
    char *demangled = cplus_demangle(plain, DMGL_AUTO);
    char *name = g_strdup(demangled ? demangled : plain);
    free(demangled);
    bool is_runtime = matches(RUNTIME_NAME, name) || matches(RUNTIME_SOURCE, source);
    return function_new(name, is_runtime                      ? CODE_RUNTIME
                              : matches(LIBRARY_FILE, source) ? MIN(of_file, CODE_LIBRARY)
                                                              : of_file);
}

static const char *name_in(Dwarf_Die *entry)
{
    Dwarf_Attribute room;
    const char *linked = dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_linkage_name, &room));
    return linked ? linked : dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_name, &room));
}

/* Clang writes no table of units by address, which this libdw needs. */
static bool find_unit(Dwarf *debugging, Dwarf_Addr address, Dwarf_Die *unit)
{
    if (dwarf_addrdie(debugging, address, unit))
        return true;
    for (Dwarf_CU *each = NULL; dwarf_get_units(debugging, each, &each, NULL, NULL, unit, NULL) == 0;)
        if (dwarf_haspc(unit, address) > 0)
            return true;
    return false;
}

/* Adds the functions below `parent` that hold the address, and says whether any scope did. dwarf_getscopes would look
 * in no namespace, where Rust and Clang put their functions. */
static bool add_scopes(GArray *functions, Dwarf_Die *parent, Dwarf_Addr address, CodeKind of_file)
{
    Dwarf_Die entry;
    for (int end = dwarf_child(parent, &entry); !end; end = dwarf_siblingof(&entry, &entry)) {
        int tag = dwarf_tag(&entry);
        if (tag == DW_TAG_namespace && add_scopes(functions, &entry, address, of_file))
            return true;
        if ((tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine && tag != DW_TAG_lexical_block) ||
            dwarf_haspc(&entry, address) <= 0)
            continue;
        Function *outermost = &g_array_index(functions, Function, 0);
        if (tag == DW_TAG_subprogram && matches(LIBRARY_FILE, dwarf_decl_file(&entry)))
            outermost->kind = MIN(outermost->kind, CODE_LIBRARY);
        if (tag == DW_TAG_inlined_subroutine && name_in(&entry))
            g_array_append_vals(functions,
                                (Function[]){native_function(name_in(&entry), dwarf_decl_file(&entry), of_file)}, 1);
        add_scopes(functions, &entry, address, of_file);
        return true;
    }
    return false;
}

/* False if the address has no debugging information. */
static bool add_inlined(GArray *functions, Dwfl_Module *module, Dwarf_Addr address, CodeKind of_file)
{
    Dwarf_Addr bias;
    Dwarf *debugging = dwfl_module_getdwarf(module, &bias);
    Dwarf_Die unit;
    return debugging && find_unit(debugging, address - bias, &unit) &&
           add_scopes(functions, &unit, address - bias, of_file);
}

/* In a static program, the C library is known only by its functions' names. */
static bool is_linked_in_libc(Dwfl_Module *module, const char *name)
{
    Elf *elf = dwfl_module_getelf(module, &(Dwarf_Addr){0});
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return false;
    return dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), name) != NULL;
}

static void add_functions(GArray *functions, Dwfl *code, Dwarf_Addr address)
{
    Dwfl_Module *module = dwfl_addrmodule(code, address);
    const char *path = module ? dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL) : "/unknown";
    const char *whole = matches(LOADER_FILE, path)   ? PROCESS_ITSELF
                        : matches(PYTHON_FILE, path) ? "(Python itself)"
                                                     : NULL;
    if (whole) {
        g_array_append_vals(functions, (Function[]){function_new(g_strdup(whole), CODE_RUNTIME)}, 1);
        return;
    }
    CodeKind kind = matches(RUNTIME_FILE, path) ? CODE_RUNTIME : matches(LIBRARY_FILE, path) ? CODE_LIBRARY : CODE_OWN;
    GElf_Off offset = 0;
    GElf_Sym symbol;
    const char *name = module ? dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL) : NULL;
    bool is_named = name && offset < symbol.st_size;
    Function function = is_named ? native_function(name, NULL, kind)
                                 : function_new(g_strdup_printf(*path == '[' ? "%s" : "[%s]", basename(path)),
                                                module ? MIN(kind, CODE_UNNAMED) : CODE_RUNTIME);
    g_array_append_val(functions, function);
    if (is_named && kind != CODE_RUNTIME && !add_inlined(functions, module, address, kind) && kind == CODE_OWN &&
        is_linked_in_libc(module, function.name))
        g_array_index(functions, Function, 0).kind = CODE_RUNTIME;
}

const GArray *symbols_at(Dwfl *code, Dwarf_Addr address)
{
    static GHashTable *known;
    if (!known)
        known = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    g_autoptr(GBytes) key = g_bytes_new((uint64_t[]){(uintptr_t)code, address}, 2 * sizeof(uint64_t));
    GArray *functions = g_hash_table_lookup(known, key);
    if (!functions) {
        g_hash_table_insert(known, g_bytes_ref(key), functions = g_array_new(false, false, sizeof(Function)));
        add_functions(functions, code, address);
    }
    return functions;
}

Dwarf_Addr symbols_called_at(Dwfl *code, Dwarf_Addr address)
{
    Dwfl_Module *module = dwfl_addrmodule(code, address);
    Dwarf_Addr offset = address;
    Elf_Scn *section = module ? dwfl_module_address_section(module, &offset, &(Dwarf_Addr){0}) : NULL;
    const Elf_Data *bytes = section ? elf_getdata(section, NULL) : NULL;
    if (!bytes || !bytes->d_buf || offset >= bytes->d_size)
        return 0;
    int64_t distance = registers_call_distance(bytes->d_buf, offset + 1);
    Dwarf_Addr called = address + 1 + (Dwarf_Addr)distance;
    return distance && dwfl_addrmodule(code, called) == module ? called : 0;
}

int symbols_find_debuginfo(Dwfl_Module *module, void **data, const char *path, Dwarf_Addr base, const char *file,
                           const char *link, GElf_Word checksum, char **found)
{
    if (matches(RUNTIME_FILE, path) || matches(LOADER_FILE, path) || matches(PYTHON_FILE, path))
        return -1;
    return dwfl_standard_find_debuginfo(module, data, path, base, file, link, checksum, found);
}

Function symbols_of_python(const char *marked)
{
    const char *name = marked && *marked ? marked : "[python]", *file = marked ? marked + strlen(marked) + 1 : "";
    const char *local = g_strrstr(name, "<locals>.");
    CodeKind kind = !marked || matches(PYTHON_PART, name) || strstr(file, "libexec/tailmark/python/") ? CODE_RUNTIME
                    : matches(LIBRARY_FILE, file)                                                     ? CODE_LIBRARY
                                                                                                      : CODE_OWN;
    if (local && local[strlen("<locals>.")] != '<')
        name = local + strlen("<locals>.");
    bool needs_file = kind == CODE_LIBRARY || *name == '<';
    return function_new(needs_file ? g_strdup_printf("%s (%s)", name, basename(file)) : g_strdup(name), kind);
}
