/* Paths, output files, and the removal of temporary folders. */
#include "process/files.h"
#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>

#define OPEN_FOLDERS 16

const char *path_below(const char *folder, const char *path)
{
    size_t length = strlen(folder);
    if (strncmp(path, folder, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return path + length + (path[length] == '/');
}

/* Some programs, such as Go's build, leave folders that cannot be written to. */
static int make_writable(const char *path, const struct stat *status, int type, struct FTW *position)
{
    if (type != FTW_NS && S_ISDIR(status->st_mode) && (status->st_mode & S_IRWXU) != S_IRWXU)
        chmod(path, S_IRWXU);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    nftw(path, make_writable, OPEN_FOLDERS, FTW_PHYS | FTW_MOUNT);
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

bool output_write(const char *path, const char *mode, const char *text, GError **error)
{
    FILE *file = fopen(path, mode);
    bool written = file && fputs(text, file) >= 0;
    if (file && fclose(file) != 0)
        written = false;
    return written || fail(error, ERROR_INTERNAL, "cannot write %s: %s", path, g_strerror(errno));
}
