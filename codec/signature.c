/* Tells a file's format by its first bytes. */
#include "codec/formats.h"

#include <ctype.h>

enum {
    TELLING_BYTES = 256 /* more than a file's name or a form field's has */
};

typedef struct signature {
    size_t offset;
    const char *bytes;
    size_t size;
    const char *name;
} signature;

#define AT(offset, bytes) offset, bytes, sizeof(bytes) - 1

/* The first that matches names the file. */
static const signature unsupported[] = {
    {AT(0, "GIF8"), "GIF"},
    {AT(8, "WEBP"), "WebP"},
    {AT(4, "ftypavi"), "AVIF"},
    {AT(4, "ftyphe"), "HEIC"},
    {AT(4, "ftypmif1"), "HEIC or HEIF"},
    {AT(4, "ftypmsf1"), "HEIC or HEIF"},
    {AT(4, "ftypcrx"), "Canon raw (CR3)"},
    {AT(4, "ftyp"), "MP4 or QuickTime video"},
    {AT(0, "II*\0"), "TIFF (or a camera's raw file)"},
    {AT(0, "MM\0*"), "TIFF (or a camera's raw file)"},
    {AT(0, "II+\0"), "BigTIFF"},
    {AT(0, "MM\0+"), "BigTIFF"},
    {AT(0, "BM"), "BMP"},
    {AT(0, "\xFF\x0A"), "JPEG XL"},
    {AT(4, "JXL "), "JPEG XL"},
    {AT(0, "\xFF\x4F\xFF\x51"), "JPEG 2000"},
    {AT(4, "jP  "), "JPEG 2000"},
    {AT(0, "v/1\x01"), "OpenEXR"},
    {AT(0, "8BPS"), "Photoshop (PSD)"},
    {AT(0, "%PDF"), "PDF"},
    {AT(0, "\x93NUMPY"), "A numpy array"},
    {AT(0, "\x1F\x8B"), "A gzip file"},
};

#define SEND_BYTES "; send the file's bytes as they are"

#define URL_ENCODED                                                                                \
    "URL-encoded form data; send the file's bytes, as curl does with --data-binary @photo.jpg or " \
    "-F image=@photo.jpg, or give an HTML form enctype=\"multipart/form-data\""

#define SENT_AS_TEXT                                                                               \
    "was sent as text, as by curl -d, and lost its line ends and zero bytes; send it with "        \
    "--data-binary"

/* For these, converting the image is not the remedy. */
static const signature mistakes[] = {
    {AT(0, "/9j/"), "Base64 text" SEND_BYTES},
    {AT(0, "iVBORw0K"), "Base64 text" SEND_BYTES},
    {AT(0, "data:"), "a data: URL" SEND_BYTES},
    {AT(0, "http"), "a URL, and the server fetches nothing" SEND_BYTES},
    {AT(0, "{"), "JSON" SEND_BYTES},
    {AT(0, "\xEF\xBF\xBD"), "a file that was read as text" SEND_BYTES},
    {AT(0, "image="), URL_ENCODED},
    {AT(0, "--"), "a multipart form under another Content-Type; leave that header to your HTTP "
                  "library, and give each file a part of its own"},
    {AT(0, "PK\x03\x04"), "a ZIP archive or .npz file; send images one by one, and stored features "
                          "to /v1/match or /v1/pairs"},
};

static const char *find_name(const signature *known, size_t count, span file)
{
    for (size_t i = 0; i < count; i++) {
        const span mark = {(const uint8_t *)known[i].bytes, known[i].size};
        if (span_starts_with(span_after(file, known[i].offset), mark)) return known[i].name;
    }
    return NULL;
}

/* The digit of a Netpbm file's "P5" and the like, or 0. */
static int netpbm_kind(span file)
{
    static const char separators[] = {' ', '\t', '\r', '\n', '#'};
    const bool is_netpbm = file.size >= 3 && file.data[0] == 'P' && file.data[1] >= '1' &&
                           file.data[1] <= '7' &&
                           memchr(separators, file.data[2], sizeof separators);
    return is_netpbm ? file.data[1] - '0' : 0;
}

static bool is_among(uint8_t letter, const char *letters)
{
    return letter && strchr(letters, letter);
}

static bool starts_with_escape(span text)
{
    return text.size >= 3 && text.data[0] == '%' && isxdigit(text.data[1]) &&
           isxdigit(text.data[2]);
}

bool is_url_encoded(span file)
{
    const span start = text_trimmed((span){file.data, min_size(file.size, TELLING_BYTES)});
    bool has_mark = false;
    for (size_t i = 0; i < start.size; i++) {
        const uint8_t letter = start.data[i];
        if (letter <= ' ' || letter > '~' || is_among(letter, "\"#<{")) return false;
        /* Base64 text has equals signs too, but only at its end. */
        has_mark |= starts_with_escape(span_after(start, i)) ||
                    (letter == '=' && start.data[start.size - 1] != '=');
    }
    return has_mark;
}

/* Without its line ends, a binary PGM's or PPM's header runs into its samples. */
static bool is_netpbm_sent_as_text(span file)
{
    return file.size > TELLING_BYTES && file.data[0] == 'P' && is_among(file.data[1], "56") &&
           is_among(file.data[2], "#123456789") && !memchr(file.data, '\n', file.size) &&
           !memchr(file.data, '\r', file.size);
}

static status refuse_by_name(span file, problem *why)
{
    static const char *const netpbm_names[] = {[1] = "Plain-text PBM (P1)",
                                               "Plain-text PGM (P2)",
                                               "Plain-text PPM (P3)",
                                               "PBM (P4)",
                                               [7] = "PAM (P7)"};
    const char *name = netpbm_names[netpbm_kind(file)];
    if (!name) name = find_name(unsupported, ARRAY_LEN(unsupported), file);
    if (name) return refuse_unsupported(why, name);
    name = find_name(mistakes, ARRAY_LEN(mistakes), file);
    if (!name && is_url_encoded(file)) name = URL_ENCODED;
    if (name) return problem_set(why, STATUS_UNSUPPORTED_IMAGE, "this is no image, but %s", name);
    return problem_set(
        why, STATUS_UNSUPPORTED_IMAGE,
        "these %zu bytes do not start like a JPEG, PNG or binary PGM; send the file's "
        "contents, as curl does with --data-binary @photo.jpg or -F image=@photo.jpg",
        file.size);
}

/* `curl -d` drops line ends and zero bytes. Every JPEG and PNG has a zero in its header. */
static bool was_sent_as_text(span file)
{
    const size_t shortest_header = 32;
    return file.size >= shortest_header && !memchr(file.data, 0, file.size);
}

status identify_format(span file, image_format *out, problem *why)
{
    if (is_netpbm_sent_as_text(file))
        return problem_set(why, STATUS_UNSUPPORTED_IMAGE, "this PGM or PPM " SENT_AS_TEXT);
    if (span_starts_with(file, LITERAL_SPAN("\xFF\xD8")))
        *out = IMAGE_JPEG;
    else if (span_starts_with(file, LITERAL_SPAN("\x89PNG")))
        *out = IMAGE_PNG;
    else if (netpbm_kind(file) == 5 || netpbm_kind(file) == 6)
        *out = IMAGE_PNM;
    else
        return refuse_by_name(file, why);
    if (*out == IMAGE_PNM || !was_sent_as_text(file)) return STATUS_OK;
    return problem_set(why, STATUS_DAMAGED_IMAGE, "this %s " SENT_AS_TEXT,
                       *out == IMAGE_JPEG ? "JPEG" : "PNG");
}
