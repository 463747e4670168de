/* The time to write a features reply, on corners that differ from one reply to the next. */
#include "bench/seconds.h"
#include "formats/features.h"
#include "tests/support/random.h"

#include <stdio.h>

enum {
    CORNERS = 2000,
    SETS = 16,
    ROUNDS = 200
};

static keypoint corners[SETS][CORNERS];
static uint8_t descriptors[SETS][CORNERS][ORB_BYTES];
static char reply[1 << 20];

static feature_set invent_features(rng *random, int index, bool orb)
{
    const int count = orb ? CORNERS : CORNERS / 2;
    for (int i = 0; i < count; i++) {
        const int level = orb ? 8 * i * i / (count * count) : 0;
        const double scale = pow(1.2, level);
        corners[index][i] = (keypoint){
            .x = (float)(scale * rng_between(random, 31, (int)(1888 / scale))),
            .y = (float)(scale * rng_between(random, 31, (int)(1048 / scale))),
            .score = (float)((orb ? 0.002 : 0.3) * pow(0.998, i + rng_unit(random))),
            .angle = (float)(360 * rng_unit(random)),
            .level = (uint8_t)level,
        };
        for (int byte = 0; byte < ORB_BYTES; byte++)
            descriptors[index][i][byte] = (uint8_t)rng_next(random);
    }
    return (feature_set){.descriptor = orb ? DESCRIPTOR_ORB : DESCRIPTOR_BRIEF,
                         .descriptor_bytes = ORB_BYTES,
                         .found = {count, corners[index], descriptors[index][0]},
                         .has_scores = true,
                         .has_angles = orb,
                         .has_levels = orb};
}

static void measure(const char *label, bool orb, document_format format)
{
    rng random = {1};
    feature_set sets[SETS];
    for (int i = 0; i < SETS; i++)
        sets[i] = invent_features(&random, i, orb);
    double best = INFINITY;
    size_t size = 0;
    for (int round = 0; round < ROUNDS; round++) {
        const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
        for (int i = 0; i < SETS; i++) {
            document doc;
            document_begin(&doc, format, reply);
            features_write(&doc, &sets[i]);
            size = document_end(&doc);
        }
        best = fmin(best, 1e6 * (seconds_on(CLOCK_THREAD_CPUTIME_ID) - start) / SETS);
    }
    printf("%-32s %6.1f us %7zu bytes\n", label, best, size);
}

int main(void)
{
    printf("Writing a reply on one core, best of %d rounds\n", ROUNDS);
    measure("1000 Shi-Tomasi corners, JSON", false, FORMAT_JSON);
    measure("1000 Shi-Tomasi corners, npz", false, FORMAT_NPZ);
    measure("2000 ORB corners, JSON", true, FORMAT_JSON);
    measure("2000 ORB corners, npz", true, FORMAT_NPZ);
    return 0;
}
