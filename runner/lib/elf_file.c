/* Finds sections in an ELF file, trusting none of its offsets. */
#include "lib/elf_file.h"
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

typedef ElfW(Ehdr) FileHeader;
typedef ElfW(Shdr) SectionHeader;

bool elf_open(const char *path, Span *file)
{
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_size < (off_t)sizeof(FileHeader))
        return false;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    const char *bytes = mmap(NULL, (size_t)facts.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED)
        return false;
    *file = (Span){bytes, (size_t)facts.st_size};
    if (memcmp(bytes, ELFMAG, SELFMAG) == 0 && bytes[EI_CLASS] == (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32))
        return true;
    elf_close(file);
    return false;
}

void elf_close(Span *file)
{
    munmap((void *)file->bytes, file->size);
    *file = (Span){0};
}

static Span part(Span file, size_t offset, size_t size)
{
    return offset <= file.size && size <= file.size - offset ? (Span){file.bytes + offset, size} : (Span){0};
}

static SectionHeader section_header(Span table, size_t index)
{
    SectionHeader header;
    memcpy(&header, table.bytes + index * sizeof header, sizeof header);
    return header;
}

const char *elf_string(Span table, size_t offset)
{
    return offset < table.size && table.bytes[table.size - 1] == '\0' ? table.bytes + offset : "";
}

Span elf_section(Span file, const char *name)
{
    const FileHeader *header = (const FileHeader *)file.bytes;
    Span table = part(file, header->e_shoff, header->e_shnum * sizeof(SectionHeader));
    if (!table.size || header->e_shstrndx >= header->e_shnum)
        return (Span){0};
    SectionHeader names = section_header(table, header->e_shstrndx);
    for (size_t i = 0; i < header->e_shnum; i++) {
        SectionHeader section = section_header(table, i);
        if (section.sh_type != SHT_NOBITS &&
            strcmp(elf_string(part(file, names.sh_offset, names.sh_size), section.sh_name), name) == 0)
            return part(file, section.sh_offset, section.sh_size);
    }
    return (Span){0};
}
