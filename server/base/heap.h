/* Keeps what the process holds close to what it uses. */
#pragma once
#include <stdbool.h>

/* Call it before the first thread starts. */
void heap_configure(void);

/* Returns freed memory to the system. Call it after costly work, before the next may start. After work that was not
 * large it does so only if the process has grown. */
void heap_trim(bool was_large);
