/* Any query string is refused with a reason, or gives options that the back ends can trust. */
#include "core/option_table.h"
#include "tests/support/api_client.h"

#include <stdlib.h>

static bool is_in_range(const options *settings)
{
    return settings->max_corners >= 1 && settings->max_corners <= MAX_CORNERS &&
           settings->quality > 0 && settings->quality <= 1 && settings->min_distance >= 0 &&
           settings->block_size <= MAX_BLOCK_SIZE && settings->levels <= MAX_LEVELS &&
           settings->grid_columns <= MAX_GRID_SIDE &&
           !settings->grid_columns == !settings->grid_rows &&
           settings->descriptor_bytes % 16 == 0 && settings->dense_stride >= 1 &&
           !(settings->has_roi && rect_is_empty(&settings->roi));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    option_text pairs[MOST_TEST_PARAMETERS];
    const int count = split_query((span){data, size}, pairs);
    for (call_kind route = 0; route < CALL_KIND_COUNT; route++) {
        options values;
        problem why;
        const status result = options_read(&values, route, call_path(route), pairs, count, &why);
        if (result ? result != STATUS_BAD_REQUEST || !why.detail[0] : !is_in_range(&values))
            abort();
    }
    return 0;
}
