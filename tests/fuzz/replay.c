/* Runs a fuzz target once on each file named, with any compiler. */
#include "targets.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        g_autofree char *bytes = NULL;
        gsize length;
        g_printerr("%s\n", argv[i]);
        g_assert_true(g_file_get_contents(argv[i], &bytes, &length, NULL));
        LLVMFuzzerTestOneInput((const uint8_t *)bytes, length);
    }
    return 0;
}
