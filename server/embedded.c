/* The files that the binary carries. server/build.mk rebuilds this when one of them changes. */
#include "server/routes.h"

#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n" #name "_start:\n.incbin \"" file "\"\n" #name "_end:\n"       \
            ".popsection");                                                                        \
    extern const uint8_t name##_start[] __attribute__((visibility("hidden")));                     \
    extern const uint8_t name##_end[] __attribute__((visibility("hidden")))

EMBED(spec, "openapi.yaml");
EMBED(page, "server/playground/index.html");
EMBED(style, "server/playground/playground.css");
EMBED(script, "server/playground/playground.js");
EMBED(dom, "server/playground/dom.js");
EMBED(settings, "server/playground/settings.js");
EMBED(requests, "server/playground/requests.js");
EMBED(result, "server/playground/result.js");

#define JAVASCRIPT "text/javascript; charset=utf-8"

static const struct {
    const char *path, *content_type;
    const uint8_t *start, *end;
} files[] = {
    {"/openapi.yaml", "application/yaml", spec_start, spec_end},
    {"/", "text/html; charset=utf-8", page_start, page_end},
    {"/playground.css", "text/css; charset=utf-8", style_start, style_end},
    {"/playground.js", JAVASCRIPT, script_start, script_end},
    {"/dom.js", JAVASCRIPT, dom_start, dom_end},
    {"/settings.js", JAVASCRIPT, settings_start, settings_end},
    {"/requests.js", JAVASCRIPT, requests_start, requests_end},
    {"/result.js", JAVASCRIPT, result_start, result_end},
};

bool embedded_file_find(const char *path, embedded_file *out)
{
    for (size_t i = 0; i < ARRAY_LEN(files); i++) {
        if (strcmp(path, files[i].path) != 0) continue;
        *out = (embedded_file){files[i].content_type,
                               {files[i].start, (size_t)(files[i].end - files[i].start)}};
        return true;
    }
    return false;
}
