#include "tests/codec/checks.h"

START_TEST(other_formats_are_named)
{
    const struct {
        span start;
        const char *name;
    } files[] = {
        {LITERAL_SPAN("GIF89a\1\0\1\0"), "GIF"},
        {LITERAL_SPAN("RIFF\x20\0\0\0WEBPVP8 "), "WebP"},
        {LITERAL_SPAN("\0\0\0\030ftypheic"), "HEIC"},
        {LITERAL_SPAN("\0\0\0\030ftypmif1"), "HEIC"},
        {LITERAL_SPAN("\0\0\0\030ftypavif"), "AVIF"},
        {LITERAL_SPAN("\0\0\0\030ftypisom"), "video"},
        {LITERAL_SPAN("II*\0\x08\0\0\0"), "TIFF"},
        {LITERAL_SPAN("MM\0*\0\0\0\x08"), "TIFF"},
        {LITERAL_SPAN("BM6\0\0\0"), "BMP"},
        {LITERAL_SPAN("P2\n1 1\n255\n7\n"), "Plain-text PGM"},
        {LITERAL_SPAN("/9j/4AAQSkZJRg"), "Base64"},
        {LITERAL_SPAN("https://example.com/a.jpg"), "fetches nothing"},
        {LITERAL_SPAN("--boundary\r\nContent-"), "multipart form under another Content-Type"},
        {LITERAL_SPAN("PK\3\4\x14\0"), "stored features to /v1/match"},
        {LITERAL_SPAN("image=\xFF\xD8\xFF"), "URL-encoded"},
        {LITERAL_SPAN("file%5B%5D=my+photo.jpg&send="), "URL-encoded"},
        {LITERAL_SPAN("upload=photo.jpg\r\n"), "URL-encoded"},
        {LITERAL_SPAN("%FF%D8%FF%E0%00%10JFIF"), "URL-encoded"},
        {LITERAL_SPAN("P5%0A640+480"), "URL-encoded"},
        {LITERAL_SPAN("%PDF-1.7"), "PDF"},
        {LITERAL_SPAN("R0lGOA=="), "do not start like"},
        {LITERAL_SPAN("photo.jpg"), "@photo.jpg"},
        {LITERAL_SPAN("P5120001.JPG"), "@photo.jpg"},
        {LITERAL_SPAN("\xFF"), "do not start like"},
    };
    for (size_t i = 0; i < ARRAY_LEN(files); i++)
        assert_refused(files[i].start, STATUS_UNSUPPORTED_IMAGE, files[i].name);
}
END_TEST

START_TEST(no_bytes_is_a_bad_request)
{
    assert_refused((span){0}, STATUS_BAD_REQUEST, "empty");
}
END_TEST

SUITE(codec_signature)
{
    TCase *tests = suite_case(suite, "first bytes");
    tcase_add_test(tests, other_formats_are_named);
    tcase_add_test(tests, no_bytes_is_a_bad_request);
}
