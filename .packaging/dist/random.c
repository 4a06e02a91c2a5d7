/* Takes the place of arc4random_buf, which glibc has only from 2.36. Expat salts its hash tables with a few bytes. */
#include <stdlib.h>
#include <unistd.h>

void __wrap_arc4random_buf(void *buffer, size_t length)
{
    if (getentropy(buffer, length) != 0)
        abort();
}
