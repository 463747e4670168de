/* The files that the binary carries. server/build.mk rebuilds this when one of them changes. */
#include "server/routes.h"

#define HTML "text/html; charset=utf-8"
#define CSS "text/css; charset=utf-8"
#define JAVASCRIPT "text/javascript; charset=utf-8"

#define PLAYGROUND(name) "server/playground/" name
#define SCRIPT(X, name) X(name##_js, "/" #name ".js", JAVASCRIPT, PLAYGROUND(#name ".js"))
#define STYLE(X, name) X(name##_css, "/" #name ".css", CSS, PLAYGROUND(#name ".css"))

/* Calls X with each file's symbol, path, content type and source. */
#define EACH_FILE(X)                                                                               \
    X(specification, "/openapi.yaml", "application/yaml", "openapi.yaml")                          \
    X(playground_page, "/", HTML, PLAYGROUND("index.html"))                                        \
    X(api_page, "/api", HTML, PLAYGROUND("api.html"))                                              \
    X(icon, "/icon.svg", "image/svg+xml", PLAYGROUND("icon.svg"))                                  \
    X(sample_photo, "/rocket.jpg", "image/jpeg", "docs/samples/rocket.jpg")                        \
    STYLE(X, api)                                                                                  \
    STYLE(X, common)                                                                               \
    STYLE(X, playground)                                                                           \
    SCRIPT(X, api)                                                                                 \
    SCRIPT(X, cloud)                                                                               \
    SCRIPT(X, curl)                                                                                \
    SCRIPT(X, depth)                                                                               \
    SCRIPT(X, dom)                                                                                 \
    SCRIPT(X, drawing)                                                                             \
    SCRIPT(X, features)                                                                            \
    SCRIPT(X, file_kinds)                                                                          \
    SCRIPT(X, inputs)                                                                              \
    SCRIPT(X, match)                                                                               \
    SCRIPT(X, playground)                                                                          \
    SCRIPT(X, ray_caster)                                                                          \
    SCRIPT(X, requests)                                                                            \
    SCRIPT(X, result)                                                                              \
    SCRIPT(X, samples)                                                                             \
    SCRIPT(X, settings)                                                                            \
    SCRIPT(X, specification)                                                                       \
    SCRIPT(X, stereo)                                                                              \
    SCRIPT(X, track)                                                                               \
    SCRIPT(X, viewer)                                                                              \
    SCRIPT(X, webcam)

#define EMBED(name, path, content_type, source)                                                    \
    __asm__(".pushsection .rodata\n" #name "_start:\n.incbin \"" source "\"\n" #name "_end:\n"     \
            ".popsection");                                                                        \
    extern const uint8_t name##_start[] __attribute__((visibility("hidden")));                     \
    extern const uint8_t name##_end[] __attribute__((visibility("hidden")));
EACH_FILE(EMBED)

#define ROW(name, path, content_type, source) {path, content_type, name##_start, name##_end, false},
static const struct {
    const char *path, *content_type;
    const uint8_t *start, *end;
    bool is_converted;
} files[] = {
    EACH_FILE(ROW)
    /* Browsers cannot read YAML. */
    {"/openapi.json", "application/json", specification_start, specification_end, true},
};

bool embedded_file_find(const char *path, embedded_file *out)
{
    for (size_t i = 0; i < ARRAY_LEN(files); i++) {
        if (strcmp(path, files[i].path) != 0) continue;
        *out = (embedded_file){files[i].content_type,
                               {files[i].start, (size_t)(files[i].end - files[i].start)},
                               files[i].is_converted};
        return true;
    }
    return false;
}
