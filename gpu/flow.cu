/* Tracks points there and back, as cpu_track() does. A block is one warp, in which each group of
 * lanes follows a point. The groups go through the levels in step: one that has finished compares
 * its last window again until all have.
 *
 * A batch is bound by the number of instructions, so a small window gets few lanes. A lone task
 * waits for its slowest point, so there it gets a warp. */
#include "gpu/flow_window.cuh"

namespace
{

DEVICE_INLINE image level_of(const device_pyramid &pyramid, int level)
{
    return {const_cast<uint8_t *>(pyramid.first) + pyramid.offsets[level], pyramid.stride,
            halved(pyramid.width, level), halved(pyramid.height, level), 1};
}

/* Improves `way.motion`, which is in this level's pixels, or fails and leaves it as it was. */
template <class Window>
DEVICE_INLINE loss search_level(Window &window, const track_record &record, int level, leg &way,
                                bool is_wanted)
{
    const image from = level_of(record.pyramids[way.is_backward], level);
    const image to = level_of(record.pyramids[!way.is_backward], level);
    const int side = record.rule.window;
    const flow_vector origin = template_origin(way.point, level, side, way.warp != nullptr);
    flow_search search = {{origin.x + way.motion.x, origin.y + way.motion.y}, {}, 0};
    bool touches = window_touches(search.origin, side, to.width, to.height);
    flow_vector compared = touches ? search.origin : flow_vector{};
    const template_sums sums = window.begin(from, origin, to, compared, way);
    flow_solver solver;
    const bool has_texture = solver_prepare(&solver, &sums);

    moved_sums moved = {0, 1, 0, 0};
    for (bool moves = is_wanted && has_texture && touches; any_lane(moves);) {
        moved = window.compare(to, compared);
        if (moves && moved.variance > 0) {
            moves = search_advance(&search, solver_step(&solver, &moved), level);
            touches = !moves || window_touches(search.origin, side, to.width, to.height);
        }
        moves = moves && touches && moved.variance > 0;
        if (moves) compared = search.origin;
    }
    if (!level && !way.is_backward) {
        const float both = covariance(sums.count, window.products(to, compared), sums.t, moved.m);
        way.correlation = solver_correlation(&solver, both, fmaxf(moved.variance, 1));
    }
    if (!has_texture) return LOSS_FLAT;
    if (!touches) return LOSS_LEFT;
    if (moved.variance <= 0) return LOSS_FLAT;
    way.motion = {search.origin.x - origin.x, search.origin.y - origin.y};
    return LOSS_NONE;
}

template <class Window>
DEVICE_INLINE loss follow(Window &window, const track_record &record, leg &way, bool is_wanted)
{
    const int top = record.rule.levels - 1;
    way.motion = {way.motion.x >> top, way.motion.y >> top};
    for (int level = top;; level--) {
        const loss why = search_level(window, record, level, way, is_wanted);
        if (!level) return why;
        way.motion = {2 * way.motion.x, 2 * way.motion.y};
    }
}

/* A point that is lost from the start waits at the origin, where every read is safe. */
DEVICE_INLINE loss read_start(const track_record &record, int index, leg &way)
{
    const auto *start = reinterpret_cast<const tracked_point *>(
        static_cast<const uint8_t *>(record.starts) + ptrdiff_t{index} * record.start_bytes);
    const float *place = reinterpret_cast<const float *>(start);
    if (record.starts_are_tracks && start->lost) return static_cast<loss>(start->lost);
    const int partner = record.matches ? record.matches[index].partner : 0;
    if (partner < 0) return LOSS_MISSING;
    const loss why =
        check_start(place[0], place[1], record.pyramids[0].width, record.pyramids[0].height);
    if (why) return why;
    if (record.warps && !warp_is_usable(record.warps[index])) return LOSS_BAD_WARP;
    way.point = fixed_point(place[0], place[1]);
    const float *guess = record.guesses ? record.guesses + 2 * ptrdiff_t{index} : nullptr;
    if (record.matches) guess = reinterpret_cast<const float *>(record.partners + partner);
    way.motion = guessed_motion(way.point, guess);
    way.warp = record.warps ? record.warps + index : nullptr;
    return LOSS_NONE;
}

template <class Window, int RESIDENT_WARPS>
__global__ void __launch_bounds__(WARP, RESIDENT_WARPS) track_kernel(tile_list list)
{
    constexpr int GROUPS = WARP / Window::LANES;
    __shared__ typename Window::room rooms[GROUPS];
    const auto mine = my_tile<track_record>(list);
    const track_record &record = mine.record;
    const int group = GROUPS > 1 ? thread_index() / Window::LANES : 0;
    const int index = (mine.column * record.tile_rows + mine.row) * GROUPS + group;
    const bool exists = index < *record.count;
    Window window(rooms[group], record.rule.window);
    leg way = {};
    loss why = exists ? read_start(record, index, way) : LOSS_MISSING;
    const flow_vector start = way.point, guessed = way.motion;
    flow_vector end = {};
    /* One loop serves both ways, so that the code is there once. */
    while (any_lane(!why)) {
        const loss failure = follow(window, record, way, !why);
        const flow_vector reached = {way.point.x + way.motion.x, way.point.y + way.motion.y};
        if (way.is_backward) {
            if (!why && (failure || !has_returned(start, reached, &record.rule)))
                why = LOSS_INCONSISTENT;
            break;
        }
        const device_pyramid &second = record.pyramids[1];
        if (!why) why = failure;
        if (!why)
            why = check_end(reached, way.correlation, &record.rule, second.width, second.height);
        end = why ? flow_vector{} : reached;
        way = {end, {-guessed.x, -guessed.y}, way.warp, true, way.correlation};
        if (!(record.rule.back_px > 0)) break;
    }
    if (exists && thread_index() % Window::LANES == 0)
        record.ends[index] = track_outcome(why, end, way.correlation);
}

template <class Window, int RESIDENT_WARPS = 16>
void launch_tracker(tile_list list)
{
    launch(track_kernel<Window, RESIDENT_WARPS>, list, WARP);
}

} // namespace

LAUNCHER launch_track_small(tile_list list)
{
    launch_tracker<window_in_registers<SMALL_WINDOW_LANES, SMALL_WINDOW, 6, 3, 20>>(list);
}

LAUNCHER launch_track_small_alone(tile_list list)
{
    launch_tracker<window_in_registers<WARP, SMALL_WINDOW, 3, 2, 32>>(list);
}

LAUNCHER launch_track_medium(tile_list list)
{
    launch_tracker<window_in_registers<MEDIUM_WINDOW_LANES, MEDIUM_WINDOW, 4, 4, 25>, 12>(list);
}

LAUNCHER launch_track_large(tile_list list)
{
    launch_tracker<window_in_registers<WARP, LARGE_WINDOW, 6, 3, 40>>(list);
}

LAUNCHER launch_track_huge(tile_list list)
{
    launch_tracker<window_in_registers<WARP, HUGE_WINDOW, 8, 4, 48>, 8>(list);
}

LAUNCHER launch_track_warped(tile_list list)
{
    launch_tracker<window_in_shared_memory<HUGE_WINDOW>>(list);
}

LAUNCHER launch_track_any(tile_list list)
{
    launch_tracker<window_in_shared_memory<MAX_FLOW_WINDOW>, 2>(list);
}
