#include "cpu/sift_patch.h"

void sift_sample_c(const sift_plane *plane, const sift_patch *patch, int blocks, sift_samples *out)
{
    int32_t *sample = out->values;
    for (int row = 0; row <= blocks; row++)
        for (int column = 0; column <= blocks; column++) {
            const int x = sift_sample_x(patch, blocks, column, row, plane->width);
            const int y = sift_sample_y(patch, blocks, column, row, plane->height);
            const int16_t *top = plane->pixels + (y >> 8) * plane->stride + (x >> 8);
            const int16_t *bottom = top + plane->stride;
            *sample++ = sift_blend(top[0], top[1], bottom[0], bottom[1], x, y);
        }
}

static sift_gradient gradient_at(const sift_samples *samples, int blocks, int column, int row)
{
    const int32_t *top = samples->values + row * (blocks + 1) + column;
    const int32_t *bottom = top + blocks + 1;
    return sift_gradient_of(top[0], top[1], bottom[0], bottom[1]);
}

void sift_votes_c(const sift_samples *samples, int smoothed[SIFT_ANGLE_BINS])
{
    uint32_t votes[SIFT_ANGLE_BINS] = {0};
    for (int row = 0; row < SIFT_ANGLE_BLOCKS; row++)
        for (int column = 0; column < SIFT_ANGLE_BLOCKS; column++) {
            const sift_vote vote =
                sift_vote_of(gradient_at(samples, SIFT_ANGLE_BLOCKS, column, row),
                             sift_angle_weight(column, row));
            votes[vote.bin] += vote.own;
            votes[sift_wrap_bin(vote.bin + 1)] += vote.next;
        }
    for (int bin = 0; bin < SIFT_ANGLE_BINS; bin++)
        smoothed[bin] = sift_smoothed(votes, bin);
}

static void normalise(const uint32_t *totals, uint8_t *out)
{
    uint64_t squares = 0;
    for (int i = 0; i < SIFT_BYTES; i++)
        squares += (uint64_t)sift_height(totals[i]) * sift_height(totals[i]);
    const uint32_t ceiling = sift_ceiling(squares);
    uint32_t capped[SIFT_BYTES];
    uint32_t sum = 0;
    for (int i = 0; i < SIFT_BYTES; i++) {
        capped[i] = (uint32_t)min_size(sift_height(totals[i]), ceiling);
        sum += capped[i];
    }
    for (int i = 0; i < SIFT_BYTES; i++)
        out[i] = sift_byte(capped[i], sift_gain(sum));
}

void sift_describe_c(const sift_samples *patches, int count, uint8_t out[SIFT_BYTES])
{
    enum {
        CELL_ROW = SIFT_CELLS * SIFT_BINS
    };
    uint32_t totals[SIFT_BYTES] = {0};
    for (int row = 0; row < SIFT_BLOCKS; row++) {
        uint32_t sums[CELL_ROW] = {0};
        for (int column = 0; column < SIFT_BLOCKS; column++) {
            int bins[SIFT_BINS] = {0};
            for (int i = 0; i < count; i++) {
                const sift_shares shares =
                    sift_shares_of(gradient_at(&patches[i], SIFT_BLOCKS, column, row));
                bins[shares.axis_bin] += shares.axis;
                bins[shares.diagonal_bin] += shares.diagonal;
            }
            for (int cell = 0; cell < SIFT_CELLS; cell++)
                for (int bin = 0, weight = sift_cell_weight(cell, column); bin < SIFT_BINS; bin++)
                    sums[cell * SIFT_BINS + bin] += (uint32_t)(bins[bin] * weight);
        }
        for (int cell = 0; cell < SIFT_CELLS; cell++)
            for (int i = 0, weight = sift_cell_weight(cell, row); i < CELL_ROW; i++)
                totals[cell * CELL_ROW + i] += sums[i] * (uint32_t)weight;
    }
    normalise(totals, out);
}
