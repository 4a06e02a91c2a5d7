/* What python_frames.so leaves on the C stack for each Python frame, and the sampler finds there. */
#pragma once
#include <stdint.h>

#define MARKER_FUNCTION "tailmark_python_frame" /* has one in its own frame */
#define MARKER_SEAL UINT64_C(0x7461696c6d61726b)
#define MARKER_NAME_BYTES 512

typedef struct {
    uint64_t seal;    /* MARKER_SEAL ^ the marker's own address, so that no copy passes for one */
    const char *name; /* MARKER_NAME_BYTES that hold the function's name and its file's, each with a NUL */
} Marker;
