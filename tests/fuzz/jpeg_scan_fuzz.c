/* The header parser and the GPU decoder's logic: whatever they accept, libjpeg decodes alike. */
#include <stdlib.h>

#include "tests/support/jpeg_model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const span file = {data, size};
    if (compare_model(file, 1, -1) == MODEL_DIFFERS ||
        compare_model(file, 3, -1) == MODEL_DIFFERS ||
        compare_model(file, size & 8 ? 3 : 1, (int)(size % 8)) == MODEL_DIFFERS)
        abort();
    return 0;
}
