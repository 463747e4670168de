#include "gpu/stages.h"

#include <nvtx3/nvToolsExt.h>

#include "gpu/contrast.h"
#include "gpu/dense.h"
#include "gpu/describe.h"
#include "gpu/detect.h"
#include "gpu/feature_text.h"
#include "gpu/jpeg/decoder.h"
#include "gpu/match.h"
#include "gpu/prepare.h"
#include "gpu/refill.h"
#include "gpu/sift.h"

typedef struct stage_entry {
    const char *name;
    void (*launch)(tile_list list);
} stage_entry;

static const stage_entry STAGES[STAGE_COUNT] = {
    [STAGE_JPEG_TABLES] = {"jpeg tables", launch_jpeg_tables},
    [STAGE_JPEG_COUNT] = {"jpeg count", launch_jpeg_count},
    [STAGE_JPEG_UNSTUFF] = {"jpeg unstuff", launch_jpeg_unstuff},
    [STAGE_JPEG_SYNCHRONISE] = {"jpeg synchronise", launch_jpeg_synchronise},
    [STAGE_JPEG_REPAIR] = {"jpeg repair", launch_jpeg_repair},
    [STAGE_JPEG_TALLY] = {"jpeg tally", launch_jpeg_tally},
    [STAGE_JPEG_INDEX] = {"jpeg index", launch_jpeg_index},
    [STAGE_JPEG_CHROMA_DC] = {"jpeg chroma dc", launch_jpeg_chroma_dc},
    [STAGE_JPEG_PIXELS] = {"jpeg pixels", launch_jpeg_pixels},
    [STAGE_JPEG_RGB] = {"jpeg rgb", launch_jpeg_rgb},
    [STAGE_CROP] = {"crop", launch_crop},
    [STAGE_EXTENT] = {"extent", launch_extent},
    [STAGE_RANGE] = {"range", launch_range},
    [STAGE_UNPACK] = {"unpack", launch_unpack},
    [STAGE_COLOUR] = {"colour", launch_colour},
    [STAGE_HISTOGRAM] = {"histogram", launch_histogram},
    [STAGE_CURVES] = {"curves", launch_curves},
    [STAGE_EQUALIZE] = {"equalize", launch_equalize},
    [STAGE_CLAHE] = {"clahe", launch_clahe},
    [STAGE_RELIGHT] = {"relight", launch_relight},
    [STAGE_REMAP] = {"remap", launch_remap},
    [STAGE_REMAP_COLOUR] = {"remap colour", launch_remap_colour},
    [STAGE_REMAP_ENTRIES] = {"remap entries", launch_remap_entries},
    [STAGE_UPSAMPLE] = {"upsample", launch_upsample},
    [STAGE_UPSAMPLE_COLOUR] = {"upsample colour", launch_upsample_colour},
    [STAGE_MASK] = {"mask", launch_mask},
    [STAGE_RESIZE] = {"pyramid", launch_resize},
    [STAGE_SCORE] = {"score", launch_score},
    [STAGE_SCORE_GUARDED] = {"score guarded", launch_score_guarded},
    [STAGE_SCORE_ANY_BLOCK] = {"score any block", launch_score_any_block},
    [STAGE_FAST] = {"fast", launch_fast},
    [STAGE_SHORTLIST] = {"shortlist", launch_shortlist},
    [STAGE_RESCORE] = {"rescore", launch_rescore},
    [STAGE_SIFT_FIRST_OCTAVE] = {"sift first octave", launch_sift_first_octave},
    [STAGE_SIFT_OCTAVE] = {"sift octave", launch_sift_octave},
    [STAGE_SIFT_EXTREMA] = {"sift extrema", launch_sift_extrema},
    [STAGE_LIST_TRACKS] = {"list tracks", launch_list_tracks},
    [STAGE_AVOID_TRACKS] = {"avoid tracks", launch_avoid_tracks},
    [STAGE_SELECT] = {"select", launch_select},
    [STAGE_SIFT_CELLS] = {"sift cells", launch_sift_cells},
    [STAGE_GRID] = {"grid", launch_grid},
    [STAGE_SIFT_GATHER] = {"sift gather", launch_sift_gather},
    [STAGE_SIFT_ANGLES] = {"sift angles", launch_sift_angles},
    [STAGE_SIFT_KEYPOINTS] = {"sift keypoints", launch_sift_keypoints},
    [STAGE_SIFT_DESCRIPTORS] = {"sift descriptors", launch_sift_descriptors},
    [STAGE_KEYPOINTS] = {"keypoints", launch_keypoints},
    [STAGE_SUBPIXEL] = {"subpixel", launch_subpixel},
    [STAGE_BRIEF] = {"brief", launch_brief},
    [STAGE_ORB] = {"orb", launch_orb},
    [STAGE_FEATURE_TEXT] = {"feature text", launch_feature_text},
    [STAGE_FLOW_PYRAMID] = {"flow pyramid", launch_flow_pyramid},
    [STAGE_TRACK_SMALL] = {"track small", launch_track_small},
    [STAGE_TRACK_SMALL_ALONE] = {"track small alone", launch_track_small_alone},
    [STAGE_TRACK_MEDIUM] = {"track medium", launch_track_medium},
    [STAGE_TRACK_LARGE] = {"track large", launch_track_large},
    [STAGE_TRACK_HUGE] = {"track huge", launch_track_huge},
    [STAGE_TRACK_WARPED] = {"track warped", launch_track_warped},
    [STAGE_TRACK_ANY] = {"track any", launch_track_any},
    [STAGE_THIN] = {"thin", launch_thin},
    [STAGE_BOX_SUMS] = {"box sums", launch_box_sums},
    [STAGE_DENSE] = {"dense", launch_dense},
    [STAGE_CENSUS] = {"census", launch_census},
    [STAGE_DOWNWARD] = {"downward 64", launch_downward_64},
    [STAGE_DOWNWARD + 1] = {"downward 128", launch_downward_128},
    [STAGE_DOWNWARD + 2] = {"downward 256", launch_downward_256},
    [STAGE_DOWNWARD + 3] = {"downward 512", launch_downward_512},
    [STAGE_SIDEWAYS] = {"sideways 64", launch_sideways_64},
    [STAGE_SIDEWAYS + 1] = {"sideways 128", launch_sideways_128},
    [STAGE_SIDEWAYS + 2] = {"sideways 256", launch_sideways_256},
    [STAGE_SIDEWAYS + 3] = {"sideways 512", launch_sideways_512},
    [STAGE_REGIONS] = {"regions", launch_regions},
    [STAGE_JOIN_REGIONS] = {"join regions", launch_join_regions},
    [STAGE_COUNT_REGIONS] = {"count regions", launch_count_regions},
    [STAGE_DISPARITY_VALUES] = {"disparity values", launch_disparity_values},
    [STAGE_FILL_HOLES] = {"fill holes", launch_fill_holes},
    [STAGE_MATCH_CLEAR] = {"match clear", launch_match_clear},
    [STAGE_MATCH] = {"match", launch_match},
    [STAGE_MATCH_JUDGE] = {"match judge", launch_match_judge},
    [STAGE_L2_TERMS] = {"l2 terms", launch_l2_terms},
    [STAGE_L2_FORWARD] = {"l2 forward", launch_l2_forward},
    [STAGE_L2_JUDGE] = {"l2 judge", launch_l2_judge},
    [STAGE_L2_GATHER] = {"l2 gather", launch_l2_gather},
    [STAGE_L2_REVERSE] = {"l2 reverse", launch_l2_reverse},
    [STAGE_L2_CROSS_CHECK] = {"l2 cross-check", launch_l2_cross_check},
    [STAGE_GATED_ORDER] = {"gated order", launch_gated_order},
    [STAGE_GATED_HAMMING] = {"gated hamming", launch_gated_hamming},
    [STAGE_GATED_L2] = {"gated l2", launch_gated_l2},
    [STAGE_GATED_JUDGE] = {"gated judge", launch_gated_judge},
    [STAGE_PREVIEWS_HAMMING] = {"previews hamming", launch_previews_hamming},
    [STAGE_PREVIEWS_L2] = {"previews l2", launch_previews_l2},
};

static const stage_entry *entry_of(stage which)
{
    /* A stage that repeats has one entry, for its first turn. */
    while (!STAGES[which].name)
        which--;
    return &STAGES[which];
}

const char *stage_name(stage which)
{
    return entry_of(which)->name;
}

void stage_launch(stage which, tile_list list)
{
    nvtxRangePushA(stage_name(which));
    entry_of(which)->launch(list);
    nvtxRangePop();
}

void stages_load(void)
{
    for (stage which = 0; which < STAGE_COUNT; which++)
        entry_of(which)->launch((tile_list){0});
}
