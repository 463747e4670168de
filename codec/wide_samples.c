#include "codec/wide_samples.h"

enum {
    BLOCK = 16 /* compilers vectorise a loop of a known length even at -O2 */
};

static uint16_t sample_at(const uint8_t *row, size_t index)
{
    return (uint16_t)(row[2 * index] << 8 | row[2 * index + 1]);
}

static void widen(sample_extent *extent, int least, int greatest)
{
    extent->least = min_int(extent->least, least);
    extent->greatest = max_int(extent->greatest, greatest);
}

void wide_samples_measure(const uint8_t *row, size_t count, sample_extent *extent)
{
    uint16_t least[BLOCK];
    uint16_t greatest[BLOCK] = {0};
    memset(least, 0xFF, sizeof least);
    size_t done = 0;
    for (; done + BLOCK <= count; done += BLOCK) {
        for (size_t i = 0; i < BLOCK; i++) {
            const uint16_t sample = sample_at(row + 2 * done, i);
            least[i] = sample < least[i] ? sample : least[i];
            greatest[i] = sample > greatest[i] ? sample : greatest[i];
        }
    }
    for (size_t i = 0; i < BLOCK; i++)
        widen(extent, least[i], greatest[i]);
    for (; done < count; done++)
        widen(extent, sample_at(row, done), sample_at(row, done));
}

void wide_samples_to_host_order(const uint8_t *row, size_t count, uint8_t *to)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + 2 * i, &(uint16_t){sample_at(row, i)}, sizeof(uint16_t));
}

void wide_samples_to_high_bytes(const uint8_t *row, size_t count, uint8_t *to)
{
    for (size_t i = 0; i < count; i++)
        to[i] = row[2 * i];
}
