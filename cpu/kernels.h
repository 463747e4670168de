/* The table of hot loops. Each is defined by its plain C version, NAME_c, which one of the headers
 * below declares; simd/ holds the faster ones. No kernel reads or writes past `count` unless its
 * comment says so. */
#pragma once

#include "cpu/brief.h"
#include "cpu/contrast.h"
#include "cpu/cpu.h"
#include "cpu/dense.h"
#include "cpu/disparity.h"
#include "cpu/fast.h"
#include "cpu/flow.h"
#include "cpu/match.h"
#include "cpu/orb.h"
#include "cpu/prepare.h"
#include "cpu/resize.h"
#include "cpu/score.h"
#include "cpu/sift_patch.h"
#include "cpu/subpixel.h"

#define CPU_KERNELS(KERNEL)                                                                        \
    KERNEL(grey_row)                                                                               \
    KERNEL(measure_row)                                                                            \
    KERNEL(high_bytes)                                                                             \
    KERNEL(window_row)                                                                             \
    KERNEL(look_up_row)                                                                            \
    KERNEL(blend_cells)                                                                            \
    KERNEL(widen_offsets)                                                                          \
    KERNEL(remap_row)                                                                              \
    KERNEL(upsample_row)                                                                           \
    KERNEL(resize_across)                                                                          \
    KERNEL(resize_down)                                                                            \
    KERNEL(sobel_row)                                                                              \
    KERNEL(slide_tensors)                                                                          \
    KERNEL(score_row)                                                                              \
    KERNEL(score_peaks)                                                                            \
    KERNEL(fast_row)                                                                               \
    KERNEL(fast_peaks)                                                                             \
    KERNEL(subpixel_sums)                                                                          \
    KERNEL(box_sums)                                                                               \
    KERNEL(dense_row)                                                                              \
    KERNEL(orb_tensor)                                                                             \
    KERNEL(orb_moments)                                                                            \
    KERNEL(orb_describe)                                                                           \
    KERNEL(l2_allowed)                                                                             \
    KERNEL(halve_row)                                                                              \
    KERNEL(take_template)                                                                          \
    KERNEL(compare_window)                                                                         \
    KERNEL(window_products)                                                                        \
    KERNEL(l2_rows)                                                                                \
    KERNEL(sift_blur)                                                                              \
    KERNEL(sift_peaks)                                                                             \
    KERNEL(sift_sample)                                                                            \
    KERNEL(sift_votes)                                                                             \
    KERNEL(sift_describe)                                                                          \
    KERNEL(census_row)                                                                             \
    KERNEL(stereo_winners)                                                                         \
    KERNEL(median_row)                                                                             \
    KERNEL(match_row)

typedef struct cpu_kernels {
#define KERNEL_MEMBER(name) name##_fn *(name);
    CPU_KERNELS(KERNEL_MEMBER)
} cpu_kernels;

/* NULL unless the level is available. */
const cpu_kernels *kernels_at(simd_level level);

extern const cpu_kernels neon_kernels, avx2_kernels, avx512_kernels;
