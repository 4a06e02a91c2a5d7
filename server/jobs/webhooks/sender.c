/* Signs messages, and posts many at once. */
#include "jobs/webhooks/sender.h"
#include "core/json/fields.h"
#include <curl/curl.h>
#include <sodium.h>

#define SECRET_PREFIX "whsec_"
#define REPLY_BYTES (64 << 10) /* of headers and body, read and thrown away */

struct Sender {
    CURLM *multi;
    GPtrArray *posts;
};

typedef struct {
    CURLM *multi;
    CURL *easy;
    struct curl_slist *headers;
    size_t received;
    Answer *answer;
} Post;

bool webhook_url_check(const char *url, GError **error)
{
    if (!g_regex_match_simple("^https?://[^/]", url, G_REGEX_CASELESS, 0))
        return fail(error, ERROR_INVALID, "url: must begin with http:// or https:// and a host");
    CURLU *parsed = curl_url();
    CURLUcode code = curl_url_set(parsed, CURLUPART_URL, url, 0);
    curl_url_cleanup(parsed);
    return code == CURLUE_OK || fail(error, ERROR_INVALID, "url: is not valid: %s", curl_url_strerror(code));
}

char *webhook_secret_new(void)
{
    uint8_t key[crypto_auth_hmacsha256_KEYBYTES];
    crypto_auth_hmacsha256_keygen(key);
    g_autofree char *text = g_base64_encode(key, sizeof key);
    return g_strconcat(SECRET_PREFIX, text, NULL);
}

static char *signature(const char *secret, const char *timestamp, const Delivery *delivery)
{
    gsize key_length;
    g_autofree guchar *key = g_base64_decode(secret + strnlen(secret, strlen(SECRET_PREFIX)), &key_length);
    g_autofree char *text = g_strjoin(".", delivery->message_id, timestamp, delivery->body, NULL);
    uint8_t digest[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, key, key_length);
    crypto_auth_hmacsha256_update(&state, (const uint8_t *)text, strlen(text));
    crypto_auth_hmacsha256_final(&state, digest);
    return g_base64_encode(digest, sizeof digest);
}

static struct curl_slist *signed_headers(const Webhook *webhook, const Delivery *delivery)
{
    g_autofree char *timestamp = g_strdup_printf("%" G_GINT64_FORMAT, time_now() / 1000);
    g_autofree char *signed_as = signature(webhook->secret, timestamp, delivery);
    const char *const lines[][2] = {{"Content-Type: ", "application/json"},
                                    {"User-Agent: ", "Tailmark/" TAILMARK_VERSION},
                                    {"Webhook-Id: ", delivery->message_id},
                                    {"Webhook-Timestamp: ", timestamp},
                                    {"Webhook-Signature: v1,", signed_as}};
    struct curl_slist *headers = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autofree char *line = g_strconcat(lines[i][0], lines[i][1], NULL);
        headers = curl_slist_append(headers, line);
    }
    return headers;
}

static void post_free(void *data)
{
    Post *post = data;
    curl_multi_remove_handle(post->multi, post->easy);
    curl_easy_cleanup(post->easy);
    curl_slist_free_all(post->headers);
    g_free(post);
}

Sender *sender_new(void)
{
    static bool started; /* on first use, so that a server with no webhooks never pays for it */
    started = started || curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
    Sender *sender = g_new(Sender, 1);
    *sender = (Sender){curl_multi_init(), g_ptr_array_new_with_free_func(post_free)};
    return sender;
}

void sender_free(Sender *sender)
{
    g_ptr_array_unref(sender->posts);
    curl_multi_cleanup(sender->multi);
    g_free(sender);
}

static size_t discard(const char *bytes, size_t size, size_t count, void *context)
{
    Post *post = context;
    post->received += size * count;
    return post->received <= REPLY_BYTES ? size * count : 0;
}

void sender_post(Sender *sender, const Webhook *webhook, const Delivery *delivery, Answer *answer)
{
    CURL *easy = curl_easy_init();
    Post *post = g_new(Post, 1);
    *post = (Post){sender->multi, easy, signed_headers(webhook, delivery), .answer = answer};
    curl_easy_setopt(easy, CURLOPT_PRIVATE, post);
    curl_easy_setopt(easy, CURLOPT_URL, webhook->url);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, post->headers);
    curl_easy_setopt(easy, CURLOPT_POSTFIELDS, delivery->body);
    curl_easy_setopt(easy, CURLOPT_FOLLOWLOCATION, 0L);
    curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L); /* libcurl silently sends again if a reused connection is cut */
    curl_easy_setopt(easy, CURLOPT_TIMEOUT, (long)POST_TIMEOUT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, discard);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, post);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, post);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* a look-up of a name that hangs is not waited for */
#endif
    if (curl_multi_add_handle(sender->multi, easy) == CURLM_OK) {
        g_ptr_array_add(sender->posts, post);
        return;
    }
    *answer = (Answer){.done = true, .error = "libcurl could not start the request"};
    post_free(post);
}

/* The status decides, even if the rest of the reply was too long or too slow. */
static Answer answer_of(CURL *easy, CURLcode code)
{
    long status = 0;
    curl_off_t retry_after = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(easy, CURLINFO_RETRY_AFTER, &retry_after);
    const char *error = status >= 400   ? "The receiver refused the message"
                        : status >= 300 ? "The receiver redirects, and redirects are not followed"
                        : status >= 200 ? NULL
                                        : curl_easy_strerror(code == CURLE_OK ? CURLE_GOT_NOTHING : code);
    return (Answer){true, status >= 200 ? (int)status : 0, error, retry_after};
}

static bool take_answers(Sender *sender)
{
    int left;
    bool any = false;
    curl_multi_perform(sender->multi, &left);
    for (const CURLMsg *message; (message = curl_multi_info_read(sender->multi, &left)); any = true) {
        char *post;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &post);
        *((Post *)(void *)post)->answer = answer_of(message->easy_handle, message->data.result);
        g_ptr_array_remove_fast(sender->posts, post);
    }
    return any;
}

void sender_wait(Sender *sender, int ms)
{
    if (take_answers(sender))
        return;
    curl_multi_poll(sender->multi, NULL, 0, ms, NULL);
    take_answers(sender);
}
