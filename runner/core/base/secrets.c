/* Tells secrets by their variables' names, and masks them. */
#include "core/base/secrets.h"
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SHORTEST_SECRET 8 /* anything shorter would match ordinary words */
#define WORDS_SIZE 512
#define BLANKS " \t\r\n"
#define QUOTING "\\'\""
#define HEX_DIGITS "0123456789abcdef"

/* Each list is matched against a name's words as " AWS SECRET ACCESS KEY ", so a space is the edge of a word. */
static const char *const marks[] = {"TOKEN ",     "SECRET ",         "PASSWORD ",   " SECRETS ",    " PASSWORDS ",
                                    " PASSWD ",   " PASSPHRASE ",    " SSHPASS ",   " CREDENTIAL ", " CREDENTIALS ",
                                    " CREDS ",    " APIKEY ",        " ACCESSKEY ", " SECRETKEY ",  " PRIVATEKEY ",
                                    " API KEYS ", " AUTHORIZATION ", NULL};
/* These mark a secret only after another word: API_KEY and MYSQL_PWD, but not KEY_ORDER or PWD. */
static const char *const later_marks[] = {" KEY ", " PASS ", " PWD ", " PAT ", " AUTH ", " JWT ", NULL};
/* Phrases in which such a word means something else. */
static const char *const false_friends[] = {" PUBLIC KEY ",  " CACHE KEY ",      " SORT KEY ",    " PARTITION KEY ",
                                            " FOREIGN KEY ", " JOIN KEY ",       " HASH KEY ",    " OBJECT KEY ",
                                            " ROUTING KEY ", " GIT CONFIG KEY ", " PROJECT KEY ", " PLAN KEY ",
                                            " BUILD KEY ",   " JOB KEY ",        " STEP KEY ",    " GROUP KEY ",
                                            " RESULT KEY ",  " PARAM KEY ",      " PARAM PASS ",  " PARAM AUTH ",
                                            " RENDER PASS ", " LLVM PASS ",      " BOS TOKEN ",   " EOS TOKEN ",
                                            " PAD TOKEN ",   " PER TOKEN ",      " FIRST TOKEN ", NULL};
/* As a name's last word, these tell about a secret and do not hold it. */
static const char *const descriptions[] = {" FILE ",   " PATH ",      " DIR ",          " SOCK ",     " NAME ",
                                           " USER ",   " USERNAME ",  " HOST ",         " TYPE ",     " KIND ",
                                           " MODE ",   " METHOD ",    " BACKEND ",      " PROVIDER ", " SOURCE ",
                                           " FORMAT ", " ALGORITHM ", " DISTRIBUTION ", " SIZE ",     " LENGTH ",
                                           " LIMIT ",  " PREFIX ",    " ENABLED ",      " REQUIRED ", NULL};
static const char *const commit_marks[] = {" COMMIT ", " SHA ", " REVISION ", " SOURCEVERSION ", NULL};

static bool begins_word(unsigned char before, unsigned char here)
{
    return !isalnum(before) || !isdigit(before) != !isdigit(here) || (islower(before) && isupper(here));
}

/* The name in "npm_authToken2=..." gives " NPM AUTH TOKEN 2 ". */
static void split_name(const char *entry, char words[WORDS_SIZE])
{
    char *to = words;
    unsigned char before = '_';
    for (; *entry && *entry != '=' && to < words + WORDS_SIZE - 4; before = (unsigned char)*entry++) {
        unsigned char here = (unsigned char)*entry;
        if (!isalnum(here))
            continue;
        if (begins_word(before, here))
            *to++ = ' ';
        *to++ = (char)(here >= 'a' && here <= 'z' ? here - 'a' + 'A' : here); /* toupper follows the locale */
    }
    memcpy(to, " ", sizeof " ");
}

static bool holds_any(const char *words, const char *const *phrases)
{
    while (*phrases && !strstr(words, *phrases))
        phrases++;
    return *phrases != NULL;
}

bool secret_variable(const char *entry)
{
    char words[WORDS_SIZE];
    split_name(entry, words);
    const char *last = memrchr(words, ' ', strlen(words) - 1);
    if (!last || holds_any(last, descriptions))
        return false;
    for (const char *const *phrase = false_friends; *phrase; phrase++) {
        char *found = strstr(words, *phrase);
        if (found)
            memset(found + 1, '-', strlen(*phrase) - 2);
    }
    return holds_any(words, marks) || holds_any(words + 1, later_marks);
}

static bool is_among(char byte, const char *set)
{
    return byte && strchr(set, byte);
}

/* POSTGRES_PASSWORD=postgres hides nothing, and masking it would rename benchmarks. */
static bool is_harmless(const char *value, const char *entry)
{
    char words[WORDS_SIZE];
    split_name(entry, words);
    return strlen(value) < SHORTEST_SECRET || !value[strspn(value, "0123456789+-.")] ||
           (!strchr(value, ' ') && strcasestr(words, value)) || (*value == '/' && access(value, F_OK) == 0);
}

static bool is_known(const Secrets *secrets, const char *value)
{
    for (size_t i = 0; i < secrets->count; i++)
        if (strcmp(secrets->values[i], value) == 0)
            return true;
    return false;
}

static void add_value(Secrets *secrets, const char *entry, const char *start, size_t length)
{
    for (; length && is_among(*start, BLANKS); length--)
        start++;
    while (length && is_among(start[length - 1], BLANKS))
        length--;
    char *value = strndup(start, length);
    char **values = value ? reallocarray(secrets->values, secrets->count + 1, sizeof *values) : NULL;
    if (values)
        secrets->values = values;
    secrets->failed |= !values;
    if (!values || is_harmless(value, entry) || is_known(secrets, value)) {
        free(value);
        return;
    }
    values[secrets->count++] = value;
    secrets->starts[(unsigned char)value[strspn(value, QUOTING)]] = true;
}

void secrets_add(Secrets *secrets, const char *entry)
{
    const char *equals = strchr(entry, '=');
    if (!equals || !secret_variable(entry))
        return;
    add_value(secrets, entry, equals + 1, strlen(equals + 1));
    for (const char *before = equals; before; before = strchr(before + 1, '\n'))
        add_value(secrets, entry, before + 1, strcspn(before + 1, "\n"));
}

void secrets_add_all(Secrets *secrets, char *const *environment)
{
    for (char *const *entry = environment; entry && *entry; entry++)
        secrets_add(secrets, *entry);
    for (char *const *entry = environment; entry && *entry; entry++) {
        char words[WORDS_SIZE];
        split_name(*entry, words);
        const char *equals = strchr(*entry, '=');
        if (equals && holds_any(words, commit_marks) && !secret_variable(*entry))
            secrets_spare_commit(secrets, equals + 1);
    }
}

static bool is_hex(const char *text)
{
    return !text[strspn(text, HEX_DIGITS)];
}

void secrets_spare_commit(Secrets *secrets, const char *commit)
{
    for (size_t i = secrets->count; i-- > 0;) {
        char *value = secrets->values[i];
        if (is_hex(value) && strncmp(value, commit, strlen(value)) == 0) {
            secrets->values[i] = secrets->values[--secrets->count];
            free(value);
        }
    }
}

bool secrets_may_hold_commit(const Secrets *secrets)
{
    for (size_t i = 0; i < secrets->count; i++)
        if (is_hex(secrets->values[i]))
            return true;
    return false;
}

static bool is_percent_encoding(const char *text, char byte)
{
    char encoded[4];
    return *text == '%' && snprintf(encoded, sizeof encoded, "%%%02x", (unsigned char)byte) > 0 &&
           strncasecmp(text, encoded, 3) == 0;
}

/* Where the secret ends if the text starts with it, else NULL. Shells, JSON and Python each add quotes and backslashes
 * in their own way, so those are passed over on both sides. */
static const char *end_of_secret(const char *text, const char *secret)
{
    for (; *secret; secret++) {
        if (!is_among(*secret, QUOTING))
            text += strspn(text, QUOTING);
        if (is_percent_encoding(text, *secret))
            text += 3;
        else if (*text == *secret)
            text++;
        else if (!is_among(*secret, QUOTING))
            return NULL;
    }
    return text;
}

/* The end of the longest thing to hide that starts at `at`; `at` itself if there is none. */
static const char *end_of_hidden(const Secrets *secrets, const char *text, const char *at)
{
    const char *end = at;
    if (at - text >= 3 && memcmp(at - 3, "://", 3) == 0) {
        const char *sign = memrchr(at, '@', strcspn(at, "/?#" BLANKS));
        end = sign ? sign : at;
    }
    for (size_t i = 0; (secrets->starts[(unsigned char)*at] || *at == '%') && i < secrets->count; i++) {
        const char *secret = secrets->values[i];
        const char *found = is_among(*at, QUOTING) ? NULL : end_of_secret(at, secret + strspn(secret, QUOTING));
        if (found && found > end)
            end = found;
    }
    return end;
}

char *secrets_mask(const Secrets *secrets, const char *text, size_t from)
{
    char *masked = secrets->failed ? NULL : malloc(strlen(text + from) * strlen(SECRET_MASK) + 1), *to = masked;
    if (!masked)
        return NULL;
    bool hiding = false;
    for (const char *at = text, *hidden_end = text; *at; at++) {
        const char *end = end_of_hidden(secrets, text, at);
        if (end > hidden_end)
            hidden_end = end;
        if (at < text + from)
            continue;
        if (at >= hidden_end)
            *to++ = *at;
        else if (!hiding)
            to = stpcpy(to, SECRET_MASK);
        hiding = at < hidden_end;
    }
    *to = '\0';
    return masked;
}

char *secrets_mask_key(const Secrets *secrets, const char *key, int *masked_keys)
{
    char *masked = secrets_mask(secrets, key, 0), *numbered;
    if (!masked || strcmp(masked, key) == 0 || ++*masked_keys == 1)
        return masked;
    int length = asprintf(&numbered, "%s %d", masked, *masked_keys);
    free(masked);
    return length < 0 ? NULL : numbered;
}

void secrets_clear(Secrets *secrets)
{
    while (secrets->count)
        free(secrets->values[--secrets->count]);
    free(secrets->values);
    *secrets = (Secrets){0};
}
