/* python_frames.so: loaded into CPython 3.9 or newer, it gives each Python frame a frame on the C stack, through the
 * hook of PEP 523. So one unwinding shows both languages. libc only, and one build serves every version. */
#include "profile/python/marker.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BUCKETS 16381
#define CODE_IN_FRAME_3_11 4 /* in words; that version alone has no function to ask */

/* The interpreter's own. */
// NOLINTBEGIN(bugprone-reserved-identifier)
typedef void *Evaluate(void *thread, void *frame, int throws);
Evaluate _PyEval_EvalFrameDefault;
void _PyInterpreterState_SetEvalFrameFunc(void *interpreter, Evaluate *evaluate);
// NOLINTEND(bugprone-reserved-identifier)
void *PyInterpreterState_Get(void);
void *PyFrame_GetCode(void *frame);
__attribute__((weak)) void *PyUnstable_InterpreterFrame_GetCode(void *frame); /* from 3.12 */
__attribute__((weak)) extern const unsigned long Py_Version;                  /* from 3.11 */
void *PyObject_GetAttrString(void *object, const char *name);
const char *PyUnicode_AsUTF8(void *text);
void PyErr_Fetch(void **type, void **value, void **traceback);
void PyErr_Restore(void *type, void *value, void *traceback);
void Py_IncRef(void *object);
void Py_DecRef(void *object);

/* Holds its code object for good, so that no other gets that address. */
typedef struct Named {
    void *code;
    struct Named *next;
    char name[MARKER_NAME_BYTES];
} Named;

static Named *buckets[BUCKETS];

/* Borrowed from the frame. */
static void *code_of(void *frame)
{
    if (&Py_Version && !PyUnstable_InterpreterFrame_GetCode)
        return ((void **)frame)[CODE_IN_FRAME_3_11];
    void *code = &Py_Version ? PyUnstable_InterpreterFrame_GetCode(frame) : PyFrame_GetCode(frame);
    Py_DecRef(code);
    return code;
}

static void copy_attribute(void *code, const char *attribute, char *to, size_t size)
{
    void *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback); /* a generator is resumed with the exception to throw */
    void *object = PyObject_GetAttrString(code, attribute);
    const char *text = object ? PyUnicode_AsUTF8(object) : NULL;
    snprintf(to, size, "%s", text ? text : "");
    Py_DecRef(object);
    PyErr_Restore(type, value, traceback);
}

static const char *name_of(void *code)
{
    Named **bucket = &buckets[(uintptr_t)code % BUCKETS], *named = *bucket;
    while (named && named->code != code)
        named = named->next;
    if (named || !(named = calloc(1, sizeof *named)))
        return named ? named->name : NULL;
    copy_attribute(code, &Py_Version ? "co_qualname" : "co_name", named->name, MARKER_NAME_BYTES / 2);
    size_t used = strlen(named->name) + 1;
    copy_attribute(code, "co_filename", named->name + used, MARKER_NAME_BYTES - used);
    Py_IncRef(named->code = code);
    named->next = *bucket;
    __atomic_store_n(bucket, named, __ATOMIC_RELEASE);
    return named->name;
}

/* Exported, so that its name outlasts stripping. */
void *tailmark_python_frame(void *thread, void *frame, int throws)
{
    volatile Marker marker;
    marker.name = name_of(code_of(frame));
    marker.seal = MARKER_SEAL ^ (uintptr_t)&marker;
    void *result = _PyEval_EvalFrameDefault(thread, frame, throws);
    marker.seal = 0;
    return result;
}

__attribute__((constructor)) static void start(void)
{
    _PyInterpreterState_SetEvalFrameFunc(PyInterpreterState_Get(), tailmark_python_frame);
}
