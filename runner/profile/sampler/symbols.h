/* Names the functions at an address or in a Python frame, and says whose code they are. */
#pragma once
#include <elfutils/libdwfl.h>
#include <glib.h>
#include <stdbool.h>

#define PROCESS_ITSELF "(starting and ending the process)"

/* From the least to the most telling. */
typedef enum {
    CODE_RUNTIME, /* the C library, a language's standard library or its interpreter: a part of its caller */
    CODE_UNNAMED, /* has no symbol, and is named after its file */
    CODE_LIBRARY, /* installed with the system or by a package manager */
    CODE_OWN,
} CodeKind;

typedef struct {
    const char *name; /* lasts as long as the sampler, and is the same pointer for the same text */
    CodeKind kind;
} Function;

/* An array of Function, outermost first: more than one where some were inlined. It lasts as long as the sampler. */
const GArray *symbols_at(Dwfl *code, Dwarf_Addr address);

/* The address that is called by the instruction whose last byte is here. 0 for a call through a pointer. */
Dwarf_Addr symbols_called_at(Dwfl *code, Dwarf_Addr address);

/* libdw's find_debuginfo, which leaves out a runtime's: it is large, and its functions are charged nothing. */
int symbols_find_debuginfo(Dwfl_Module *module, void **data, const char *path, Dwarf_Addr base, const char *file,
                           const char *link, GElf_Word checksum, char **found);

/* From the name in a marker, or NULL. */
Function symbols_of_python(const char *marked);
