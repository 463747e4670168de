#include "cpu/select.h"

#include "core/refill_math.h"

enum {
    WORD_BITS = 64
};

static size_t blocked_words(int width, int height)
{
    return (size_t)width * (size_t)height / WORD_BITS + 1;
}

static int cell_count(const plan *layout)
{
    return layout->grid_columns * layout->grid_rows;
}

selection selection_take(arena *scratch, const plan *layout)
{
    size_t quota = 0;
    for (int depth = 0; depth < layout->level_count; depth++)
        quota = max_size(quota, (size_t)layout->levels[depth].quota);
    selection chosen = {.layout = layout};
    chosen.keys = arena_take(scratch, cell_count(layout) ? 2 * quota : quota, sizeof(uint64_t));
    if (layout->spacing) {
        const level_plan *base = &layout->levels[0];
        chosen.blocked =
            arena_take(scratch, blocked_words(base->width, base->height), sizeof(uint64_t));
        chosen.disc_extents = arena_take(scratch, (size_t)layout->spacing, sizeof(int));
    }
    if (cell_count(layout)) {
        chosen.grid.cell_sizes = arena_take(scratch, (size_t)cell_count(layout), sizeof(int));
        chosen.grid.round_sizes = arena_take(scratch, quota, sizeof(int));
        chosen.grid.rounds = arena_take(scratch, 2 * quota, sizeof(int));
    }
    return chosen;
}

static void start_spacing(selection *chosen)
{
    const plan *layout = chosen->layout;
    memset(chosen->blocked, 0, blocked_words(chosen->width, chosen->height) * sizeof(uint64_t));
    int extent = layout->spacing;
    for (int rows = 0; rows < layout->spacing; rows++) {
        while (extent > 0 && extent * extent + rows * rows >= layout->spacing_squared)
            extent--;
        chosen->disc_extents[rows] = extent;
    }
}

void selection_start(selection *chosen, int width, int height, int quota)
{
    chosen->width = width;
    chosen->height = height;
    chosen->quota = quota;
    chosen->count = 0;
    if (chosen->blocked) start_spacing(chosen);
    grid_turns *grid = &chosen->grid;
    if (!grid->cell_sizes) return;
    memset(grid->cell_sizes, 0, (size_t)cell_count(chosen->layout) * sizeof(int));
    memset(grid->round_sizes, 0, (size_t)quota * sizeof(int));
    grid->total = grid->last_round = 0;
}

static bool is_blocked(const selection *chosen, uint32_t place)
{
    return chosen->blocked && chosen->blocked[place / WORD_BITS] >> place % WORD_BITS & 1;
}

static void set_bits(uint64_t *words, size_t first, size_t last)
{
    uint64_t bits = UINT64_MAX << first % WORD_BITS;
    for (size_t word = first / WORD_BITS; word < last / WORD_BITS; word++) {
        words[word] |= bits;
        bits = UINT64_MAX;
    }
    words[last / WORD_BITS] |= bits & UINT64_MAX >> (WORD_BITS - 1 - last % WORD_BITS);
}

static void block_disc(selection *chosen, uint32_t place)
{
    const int x = (int)(place % (uint32_t)chosen->width);
    const int y = (int)(place / (uint32_t)chosen->width);
    const int radius = chosen->layout->spacing - 1;
    const int bottom = min_int(y + radius, chosen->height - 1);
    for (int row = max_int(y - radius, 0); row <= bottom; row++) {
        const int extent = chosen->disc_extents[max_int(row - y, y - row)];
        const size_t start = (size_t)row * (size_t)chosen->width;
        set_bits(chosen->blocked, start + (size_t)max_int(x - extent, 0),
                 start + (size_t)min_int(x + extent, chosen->width - 1));
    }
}

static int *cell_size_at(const selection *chosen, uint32_t place)
{
    const plan *layout = chosen->layout;
    const int column = grid_cell((int)(place % (uint32_t)chosen->width), chosen->width,
                                 layout->grid_columns, layout->upsample);
    const int row = grid_cell((int)(place / (uint32_t)chosen->width), chosen->height,
                              layout->grid_rows, layout->upsample);
    return &chosen->grid.cell_sizes[row * layout->grid_columns + column];
}

void selection_avoid(selection *chosen, float x, float y, float radius_squared)
{
    const int column = nearest_pixel(x, chosen->width);
    const int middle = nearest_pixel(y, chosen->height);
    const int bottom = min_int(middle + chosen->layout->spacing, chosen->height - 1);
    /* The ends of a row's run are a short walk from those of the row before. */
    int left = column;
    int right = column;
    for (int row = max_int(middle - chosen->layout->spacing, 0); row <= bottom; row++) {
        if (!is_near_track(x, y, column, row, radius_squared)) continue;
        while (left > 0 && is_near_track(x, y, left - 1, row, radius_squared))
            left--;
        while (!is_near_track(x, y, left, row, radius_squared))
            left++;
        while (right < chosen->width - 1 && is_near_track(x, y, right + 1, row, radius_squared))
            right++;
        while (!is_near_track(x, y, right, row, radius_squared))
            right--;
        const size_t start = (size_t)row * (size_t)chosen->width;
        set_bits(chosen->blocked, start + (size_t)left, start + (size_t)right);
    }
    if (chosen->grid.cell_sizes)
        ++*cell_size_at(chosen, (uint32_t)middle * (uint32_t)chosen->width + (uint32_t)column);
    chosen->quota--;
}

static bool round_has_room(const selection *chosen, int round)
{
    return chosen->grid.total < chosen->quota || round < chosen->grid.last_round;
}

static void drop_displaced(selection *chosen)
{
    grid_turns *grid = &chosen->grid;
    int room_in_last = grid->round_sizes[grid->last_round];
    int kept = 0;
    for (int i = 0; i < chosen->count; i++) {
        const int round = grid->rounds[i];
        if (round > grid->last_round || (round == grid->last_round && room_in_last-- <= 0))
            continue;
        grid->rounds[kept] = round;
        chosen->keys[kept++] = chosen->keys[i];
    }
    chosen->count = kept;
}

/* Once the quota is met, a corner of an earlier round displaces the weakest of the last. */
static void take_turn(selection *chosen, uint64_t key)
{
    grid_turns *grid = &chosen->grid;
    int *cell_size = cell_size_at(chosen, (uint32_t)key);
    if (!round_has_room(chosen, *cell_size)) return;
    if (chosen->count == 2 * chosen->quota) drop_displaced(chosen);
    const int round = (*cell_size)++;
    grid->rounds[chosen->count] = round;
    chosen->keys[chosen->count++] = key;
    grid->round_sizes[round]++;
    if (grid->total < chosen->quota) {
        grid->total++;
        grid->last_round = max_int(grid->last_round, round);
        return;
    }
    grid->round_sizes[grid->last_round]--;
    while (grid->round_sizes[grid->last_round] == 0) /* tracks may have had all of a round */
        grid->last_round--;
}

bool selection_is_open_at(const selection *chosen, uint32_t place)
{
    /* With spacing, a corner in a full cell still keeps others out of the next one. */
    if (chosen->blocked) return !is_blocked(chosen, place);
    return !chosen->grid.cell_sizes || round_has_room(chosen, *cell_size_at(chosen, place));
}

void selection_offer(selection *chosen, uint64_t key)
{
    if (is_blocked(chosen, (uint32_t)key)) return;
    if (chosen->blocked) block_disc(chosen, (uint32_t)key);
    if (chosen->grid.cell_sizes)
        take_turn(chosen, key);
    else
        chosen->keys[chosen->count++] = key;
}

bool selection_is_settled(const selection *chosen)
{
    const grid_turns *grid = &chosen->grid;
    if (!grid->cell_sizes) return chosen->count == chosen->quota;
    return grid->total == chosen->quota &&
           (grid->last_round == 0 ||
            grid->round_sizes[grid->last_round - 1] == cell_count(chosen->layout));
}

void selection_finish(selection *chosen)
{
    if (chosen->grid.cell_sizes) drop_displaced(chosen);
}
