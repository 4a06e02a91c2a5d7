/* Reads XML an element at a time, with no entities and a bounded depth. */
#pragma once
#include "import/reader/reader.h"

typedef struct {
    void (*on_start)(void *data, const char *element, const char **attributes);
    void (*on_end)(void *data, const char *element); /* may be NULL */
    void *data;
} XmlReader;

/* Reads `text`, and in a log the pieces that follow it. */
void xml_read(Import *import, const char *text, XmlReader reader);

/* Empty if there is no such attribute. */
const char *xml_attribute(const char **attributes, const char *name);
