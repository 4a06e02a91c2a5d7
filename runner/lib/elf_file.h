/* Finds sections in a program or shared library of this machine's own kind. libc only. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const char *bytes;
    size_t size;
} Span;

/* Maps a file. False for anything but a readable ELF file. */
bool elf_open(const char *path, Span *file);
void elf_close(Span *file);

/* The contents of a section such as ".rodata", always within the file. Empty where there is none. */
Span elf_section(Span file, const char *name);

/* The text at `offset` of a string table; "" unless it ends within the table. */
const char *elf_string(Span table, size_t offset);
