#include "core/detectors.h"

const detector_traits DETECTORS[DETECTOR_COUNT] = {
    [DETECTOR_SHI_TOMASI] = {.name = "shi-tomasi",
                             .response = RESPONSE_MIN_EIGENVALUE,
                             .uses = {"quality", "block_size"}},
    [DETECTOR_HARRIS] = {.name = "harris",
                         .response = RESPONSE_HARRIS,
                         .uses = {"quality", "block_size", "harris_k"}},
    [DETECTOR_FAST] = {.name = "fast",
                       .response = RESPONSE_FAST,
                       .border = FAST_RADIUS,
                       .defaults = {{"min_distance", "0"}},
                       .uses = {"fast_threshold"}},
    [DETECTOR_ORB] = {.name = "orb",
                      .response = RESPONSE_FAST,
                      .rescores = true,
                      .has_pyramid = true,
                      .measures_angles = true,
                      .border = ORB_BORDER,
                      .defaults = {{"min_distance", "0"}, {"descriptor", "orb"}},
                      .uses = {"fast_threshold", "levels", "scale_factor"}},
    [DETECTOR_SIFT] = {.name = "sift",
                       .response = RESPONSE_SIFT,
                       .measures_angles = true,
                       .measures_sizes = true,
                       .defaults = {{"descriptor", "sift"}, {"max_corners", "8192"}},
                       .uses = {"first_octave", "pooling"},
                       .ignores = {"min_distance", "subpixel"}},
};

const descriptor_traits DESCRIPTORS[DESCRIPTOR_COUNT] = {
    [DESCRIPTOR_NONE] = {.name = "none", .metric = METRIC_NONE},
    [DESCRIPTOR_BRIEF] = {.name = "brief",
                          .metric = METRIC_HAMMING,
                          .border = BRIEF_BORDER,
                          .has_any_length = true,
                          .has_one_scale = true},
    [DESCRIPTOR_ORB] = {.name = "orb",
                        .metric = METRIC_HAMMING,
                        .border = ORB_BORDER,
                        .bytes = ORB_BYTES,
                        .is_steered = true},
    [DESCRIPTOR_SIFT] = {.name = "sift",
                         .metric = METRIC_L2,
                         .bytes = SIFT_BYTES,
                         .is_steered = true,
                         .needs_sizes = true},
};

const char *detector_name(int index)
{
    return index < DETECTOR_COUNT ? DETECTORS[index].name : NULL;
}

const char *descriptor_name(int index)
{
    return index < DESCRIPTOR_COUNT ? DESCRIPTORS[index].name : NULL;
}
