/* HdrHistogram's interval logs, whose intervals are added up for each tag, and the spectrum that it prints (.hgrm).
 * Neither states a unit. */
#include "core/base/text.h"
#include "import/formats/readers.h"
#include "import/reader/endpoints.h"
#define ZLIB_CONST
#include <zlib.h>

/* Bits 4 to 7 of a cookie hold the size of a count. */
#define COOKIE(bytes) (big_endian(bytes, 4) & ~UINT64_C(0xf0))
#define COOKIE_V2 0x1c849303
#define COOKIE_V2_PACKED 0x1c849304
#define COOKIE_OF_DOUBLES_PACKED 0x0c72124f
#define DOUBLES_HEADER_BYTES 16
#define PACKED_HEADER_BYTES 8
#define HEADER_BYTES 40
#define MOST_COUNT_BYTES (16 << 20)

static uint64_t big_endian(const guchar *bytes, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[i];
    return value;
}

/* One interval's histogram, as it is unpacked. */
typedef struct {
    GByteArray *bytes;
    int unit_bits, half_bits; /* the logs of the narrowest bucket, and of the buckets in a doubling */
    double ratio;             /* of a value to the whole number that stands for it */
} Interval;

/* What is wrong with the base64 text, or NULL. */
static const char *unpack(char *text, Interval *interval)
{
    gsize length = 0;
    const guchar *bytes = strlen(text) > 1 ? g_base64_decode_inplace(text, &length) : NULL;
    if (length > DOUBLES_HEADER_BYTES && big_endian(bytes, 4) == COOKIE_OF_DOUBLES_PACKED) {
        bytes += DOUBLES_HEADER_BYTES;
        length -= DOUBLES_HEADER_BYTES;
    }
    if (length <= PACKED_HEADER_BYTES)
        return "is cut short";
    if (COOKIE(bytes) != COOKIE_V2_PACKED)
        return "is not in the V2 encoding, which HdrHistogram has written since 2.1.7";
    GByteArray *out = g_byte_array_set_size(interval->bytes, 0);
    z_stream stream = {.next_in = bytes + PACKED_HEADER_BYTES, .avail_in = length - PACKED_HEADER_BYTES};
    int status = inflateInit(&stream);
    while (status == Z_OK && out->len < MOST_COUNT_BYTES) {
        g_byte_array_set_size(out, 2 * out->len + 4096);
        stream.next_out = out->data + stream.total_out;
        stream.avail_out = out->len - stream.total_out;
        status = inflate(&stream, Z_NO_FLUSH);
    }
    g_byte_array_set_size(out, stream.total_out);
    inflateEnd(&stream);
    if (status != Z_STREAM_END || out->len < HEADER_BYTES || COOKIE(out->data) != COOKIE_V2)
        return "is damaged or cut short";
    uint64_t payload = big_endian(out->data + 4, 4), digits = big_endian(out->data + 12, 4);
    uint64_t lowest = big_endian(out->data + 16, 8), ratio = big_endian(out->data + 32, 8);
    memcpy(&interval->ratio, &ratio, sizeof ratio);
    if (payload > out->len - HEADER_BYTES || digits > 5 || lowest == 0)
        return "has a damaged header";
    g_byte_array_set_size(out, HEADER_BYTES + payload);
    interval->ratio = interval->ratio > 0 ? interval->ratio : 1;
    interval->unit_bits = 63 - __builtin_clzll(lowest);
    interval->half_bits = (int)ceil(log2(2 * pow(10, (double)digits))) - 1;
    return NULL;
}

/* A count, or minus the number of empty buckets: ZigZag, in LEB128 whose ninth byte is whole. */
static int64_t next_count(const guchar **at, const guchar *end)
{
    uint64_t bits = 0;
    for (int i = 0; i < 9 && *at < end; i++) {
        uint64_t byte = *(*at)++;
        bits |= (i < 8 ? byte & 0x7f : byte) << 7 * i;
        if (byte < 0x80)
            break;
    }
    return (int64_t)(bits >> 1) ^ -(int64_t)(bits & 1);
}

/* Adds the interval's buckets to `entry`, unless that is NULL, and returns the greatest value in them. */
static double read_counts(const Interval *interval, Entry *entry, const char *unit)
{
    const guchar *at = interval->bytes->data + HEADER_BYTES, *end = interval->bytes->data + interval->bytes->len;
    double half = ldexp(1, interval->half_bits), index = 0, high = 0;
    while (at < end) {
        double count = (double)next_count(&at, end);
        if (count > 0) {
            double doubling = fmax(floor(index / half) - 1, 0);
            double width = ldexp(1, (int)fmin(doubling, 2000) + interval->unit_bits);
            double low = (index - doubling * half) * width;
            high = (low + width - 1) * interval->ratio;
            if (entry)
                entry_add_bucket(entry, unit, low * interval->ratio, high, count);
        }
        index += count < 0 ? -count : 1;
    }
    return high;
}

/* By custom the values are nanoseconds, and the column of maxima, a millionth of them, is in milliseconds. */
static const char *customary_unit(Import *import, const Interval *interval, double stated_maximum)
{
    double greatest = read_counts(interval, NULL, NULL) / 1e6;
    if (greatest == 0)
        return NULL;
    import->line = 0;
    if (fabs(stated_maximum - greatest) > 0.001 + 0.1 * greatest) {
        import_fail(import, "the log does not say what unit its values have: give one, such as --unit us");
        return NULL;
    }
    import_note(import, "its values were taken as ns, as is the custom; --unit says otherwise");
    return "ns";
}

bool hdr_log_is_text(const char *text, const ImportOptions *options)
{
    return text_mentions_early(text, "Interval_Compressed_Histogram") || text_mentions_early(text, ",HISTF");
}

/* "[Tag=NAME,]START,LENGTH,MAX,HISTOGRAM". */
static void read_interval(Import *import, const char *line, Interval *interval, const char **unit)
{
    g_auto(GStrv) all = g_strsplit(line, ",", 6);
    bool has_tag = g_str_has_prefix(all[0], "Tag=");
    char **cells = all + has_tag;
    const char *fault = g_strv_length(cells) == 4 ? unpack(cells[3], interval) : "is not the fourth of four columns";
    if (fault) {
        import_fail(import, "the histogram %s", fault);
        return;
    }
    if (!*unit)
        *unit = customary_unit(import, interval, g_ascii_strtod(cells[2], NULL));
    if (*unit)
        read_counts(interval, entry_for_endpoint(import, (Endpoint){has_tag ? all[0] + strlen("Tag=") : NULL}), *unit);
}

void hdr_log_read_text(Import *import, const char *text)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    const char *unit = import->options->unit;
    g_auto(Lines) lines = lines_begin(text);
    for (char *line; (line = lines_read(&lines, import));)
        if (*g_strstrip(line) && *line != '#' && !strstr(line, "StartTimestamp"))
            read_interval(import, line, &(Interval){bytes}, &unit);
}

bool hdr_parse_spectrum_row(char *line, double *value, double *share, double *count)
{
    double *figures[] = {value, share, count};
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        const char *word = next_word(&line);
        if (!word || !parse_number(word, figures[i]))
            return false;
    }
    return true;
}

bool hdr_is_text(const char *text, const ImportOptions *options)
{
    return text_mentions_early(text, "TotalCount") && text_mentions_early(text, "1/(1-Percentile)");
}

void hdr_read_text(Import *import, const char *text)
{
    if (!import->options->unit) {
        import_fail(import, "these values have no unit: give one, such as --unit ms");
        return;
    }
    Entry *entry = entry_for_endpoint(import, (Endpoint){0});
    double value, share = 0, count, reached = NAN, counted = 0;
    g_auto(Lines) lines = lines_begin(text);
    for (char *line; (line = lines_read(&lines, import));) {
        if (!hdr_parse_spectrum_row(line_tidy(line), &value, &share, &count))
            continue;
        entry_add_bucket(entry, import->options->unit, isnan(reached) ? value : reached, value, count - counted);
        reached = value;
        counted = count;
    }
    if (share != 1)
        import_fail(import, "the spectrum is cut short before its last percentile");
}
