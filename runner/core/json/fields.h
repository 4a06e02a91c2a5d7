/* Checked reading of a JSON object's members. Each reader leaves *out alone when the member is absent or null, and
 * otherwise removes it from the object, so that what remains is what nobody knew. Errors begin with the key. */
#pragma once
#include "core/json/reader.h"

/* Text of at most `limit` bytes. A name is not blank. A label is a name that may be given as a number. */
bool field_text(cJSON *object, const char *key, size_t limit, char **out, GError **error);
bool field_name(cJSON *object, const char *key, size_t limit, char **out, GError **error);
bool field_label(cJSON *object, const char *key, size_t limit, char **out, GError **error);
/* A list of at most `most` names. */
bool field_names(cJSON *object, const char *key, size_t most, size_t limit, GStrv *out, GError **error);
bool field_bool(cJSON *object, const char *key, bool *out, GError **error);
bool field_number(cJSON *object, const char *key, double low, double high, double *out, GError **error);
bool field_int(cJSON *object, const char *key, int low, int high, int *out, GError **error);
/* One of a NULL-terminated list of words, as its index. */
bool field_choice(cJSON *object, const char *key, const char *const *words, int *out, GError **error);
bool field_time(cJSON *object, const char *key, int64_t *out, GError **error);
/* An object of at most `limit` bytes as JSON, and of LIMIT_NESTING levels. */
bool field_object(cJSON *object, const char *key, size_t limit, cJSON **out, GError **error);
/* Checks just that, of an object that is no member. The error begins with `what`. */
bool object_check_limits(const char *what, const cJSON *object, size_t limit, GError **error);

/* Detaches a member for the caller to free. NULL when it is absent or null. */
cJSON *field_take(cJSON *object, const char *key);
/* Fails, naming the first member that is left. */
bool fields_all_read(const cJSON *object, GError **error);

/* Reads an ISO 8601 time, or a bare date, as milliseconds since 1970. With no zone it is UTC. */
bool time_parse(const char *text, int64_t *ms);
int64_t time_now(void);
