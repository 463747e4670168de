/* Any bytes as an image: the signatures, the JPEG segments and layout, EXIF, PNG and PNM. */
#include "tests/support/codec_promises.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_PIXELS = 1 << 16,
    MAX_SCANS = 20
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* The length picks the settings, so that a seed is an ordinary file. */
    const decode_settings settings = {.channels = size % 4 == 3 ? 3 : 1,
                                      .upright = size % 5 != 0,
                                      .as_mask = size % 4 == 2,
                                      .keeps_samples = size % 4 != 2 && size % 3 == 0,
                                      .measured = &(sample_extent){0},
                                      .max_pixels = {MAX_PIXELS, "max_pixels"},
                                      .max_jpeg_scans = {MAX_SCANS, "max_jpeg_scans"}};
    const char *broken = broken_codec_promise((span){data, size}, &settings);
    if (broken) {
        fprintf(stderr, "%s\n", broken);
        abort();
    }
    return 0;
}
