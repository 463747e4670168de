#include "gpu/memory_budget.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    /* The driver loads kernels into what is left. */
    DEVICE_RESERVE_BYTES = 128 << 20,
    /* An integrated GPU's memory is the host's, which has other uses. */
    DEFAULT_INTEGRATED_BYTES = 1 << 30
};

size_t host_available_bytes(void)
{
    static const char label[] = "MemAvailable:";
    size_t kibibytes = 0;
    FILE *file = fopen("/proc/meminfo", "re");
    for (char line[128]; file && !kibibytes && fgets(line, sizeof line, file);)
        if (!strncmp(line, label, strlen(label)))
            kibibytes = strtoul(line + strlen(label), NULL, 10);
    if (file) (void)fclose(file);
    return kibibytes << 10;
}

size_t gpu_budget(size_t wanted, size_t free_bytes, bool is_integrated)
{
    if (!wanted)
        wanted = is_integrated ? min_size(DEFAULT_INTEGRATED_BYTES, free_bytes / 4)
                               : DEFAULT_DEVICE_BYTES;
    const size_t reserve = max_size(DEVICE_RESERVE_BYTES, free_bytes / 8);
    return min_size(wanted, free_bytes - min_size(free_bytes, reserve));
}
