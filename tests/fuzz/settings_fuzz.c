/* The command line, a word on each line; and the whole input as an Authorization header. */
#include "server/access.h"
#include "server/settings.h"

#include <stdlib.h>

enum {
    MAX_WORDS = 16
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_token(const char *header)
{
    static const access_list list = {.count = 1, .tokens = {"key"}};
    problem why;
    if (access_check(&list, header, &why) == STATUS_OK && !strstr(header, " key") &&
        !strpbrk(header, "\t\r\n"))
        abort();
}

static void check_flags(char *text)
{
    char *words[MAX_WORDS];
    int count = 0;
    while (text && count < MAX_WORDS)
        words[count++] = strsep(&text, "\n");
    settings read;
    problem why;
    if (settings_read(&read, words, &count, &why) != STATUS_OK) return;
    settings_complete(&read);
    if (read.engine.threads < 0 || read.http_threads < 0 || read.max_connections < 1 ||
        read.port < 0 || read.client_timeout <= 0 || read.drain_delay < 0 ||
        !read.connection_memory)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    if (!text) return 0;
    check_token(text);
    check_flags(text);
    free(text);
    return 0;
}
