/* Rows of two-byte samples as PNG and PNM store them, with the high byte first. */
#pragma once

#include "core/options.h"

/* Widens `extent` to hold the samples. */
void wide_samples_measure(const uint8_t *row, size_t count, sample_extent *extent);

/* In these two, `to` may be `row`. */
void wide_samples_to_host_order(const uint8_t *row, size_t count, uint8_t *to);
void wide_samples_to_high_bytes(const uint8_t *row, size_t count, uint8_t *to);
