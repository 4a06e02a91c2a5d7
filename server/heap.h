/* Keeps what the process holds close to what it uses. */
#pragma once

/* Call it before the first thread starts. */
void heap_configure(void);

/* Returns freed memory to the system if the process has grown. Call it after costly work, before the next may start. */
void heap_trim(void);
