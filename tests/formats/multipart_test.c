#include "core/text.h"
#include "formats/multipart.h"
#include "tests/support/suite.h"

#include <stdio.h>

#define TYPE "multipart/form-data; boundary=B"
#define NAMED(name) "Content-Disposition: form-data; name=\"" name "\"\r\n\r\n"

/* Lists the parts as name(filename)=content; or gives the problem's detail. */
static const char *listing(const char *content_type, span body)
{
    static problem why;
    multipart_reader reader;
    if (multipart_begin(&reader, content_type, &why) || multipart_open(&reader, body, &why))
        return why.detail;
    static char text[256];
    char *at = text;
    *at = '\0';
    while (!reader.finished) {
        form_part part;
        if (multipart_next(&reader, &part, &why)) return why.detail;
        ck_assert(part.content.data >= body.data && part.content.data <= body.data + body.size);
        at += sprintf(at, "%.*s(%.*s)=%.*s;", QUOTED(part.name), QUOTED(part.filename),
                      QUOTED(part.content));
    }
    return text;
}

static const struct {
    const char *content_type, *body, *wanted;
} forms[] = {
    {TYPE, "--B\r\n" NAMED("a") "one\r\n--B\r\n" NAMED("b") "two\r\n--B--\r\n", "a()=one;b()=two;"},
    {TYPE, "--B--", ""},
    {TYPE, "preamble\r\n--B \t\r\n" NAMED("a") "one\r\n--B--epilogue", "a()=one;"},
    {TYPE, "--B\r\n" NAMED("a") "\r\n--B--", "a()=;"},
    {TYPE, "--B\r\n" NAMED("a") "--B--", "a()=;"},
    {TYPE, "--B\r\n" NAMED("a") "\r\n\r\n--Bx --B\r\n\r\n--B--", "a()=\r\n\r\n--Bx --B\r\n;"},
    {TYPE "; charset=utf-8", "--B\r\n" NAMED("a") "1\r\n--B--", "a()=1;"},
    {"Multipart/Form-Data;charset=utf-8; BOUNDARY=\"x; y\"",
     "--x; y\r\n" NAMED("a") "1\r\n--x; y--", "a()=1;"},
    {TYPE,
     "--B\r\nContent-Type: "
     "image/jpeg\r\ncontent-disposition:form-data;name=a;filename=f.jpg\r\n\r\n1\r\n--B--",
     "a(f.jpg)=1;"},
    {TYPE,
     "--B\r\nContent-Disposition: form-data; filename=\"\\\"; name=x\"; "
     "name=\"a\"\r\n\r\n1\r\n--B--",
     "a(\\\"; name=x)=1;"},
};

START_TEST(forms_are_read_as_clients_write_them)
{
    ck_assert(is_multipart(forms[_i].content_type));
    ck_assert_str_eq(listing(forms[_i].content_type, span_of(forms[_i].body)), forms[_i].wanted);
}
END_TEST

static const struct {
    const char *content_type, *body, *named;
} faults[] = {
    {"multipart/form-data", "--B--", "needs a boundary"},
    {TYPE, "--other\r\n" NAMED("a") "1\r\n--other--", "'--B'"},
    {TYPE, "--B\nContent-Disposition: form-data; name=a\n\n1\n--B--\n", "CR LF"},
    {TYPE, "--B\r\n\r\n1\r\n--B--", "no name"},
    {TYPE, "--B\r\nContent-Disposition: form-data; name=a\r\n1\r\n--B--", "blank line"},
};

START_TEST(faults_are_named)
{
    const char *detail = listing(faults[_i].content_type, span_of(faults[_i].body));
    ck_assert_msg(strstr(detail, faults[_i].named), "%s", detail);
}
END_TEST

START_TEST(no_cut_off_form_passes)
{
    span body = span_of("--B\r\n" NAMED("a") "one\r\n--B\r\n" NAMED("b") "two\r\n--B--");
    while (body.size--)
        ck_assert_msg(strstr(listing(TYPE, body), "boundary"), "cut at %zu", body.size);
}
END_TEST

START_TEST(other_types_are_not_forms)
{
    ck_assert(!is_multipart(NULL));
    ck_assert(!is_multipart(""));
    ck_assert(!is_multipart("application/x-www-form-urlencoded"));
}
END_TEST

SUITE(multipart)
{
    TCase *tests = suite_case(suite, "multipart");
    tcase_add_loop_test(tests, forms_are_read_as_clients_write_them, 0, ARRAY_LEN(forms));
    tcase_add_loop_test(tests, faults_are_named, 0, ARRAY_LEN(faults));
    tcase_add_test(tests, no_cut_off_form_passes);
    tcase_add_test(tests, other_types_are_not_forms);
}
