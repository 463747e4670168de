/* Which pairs of a call's images are matched: all, those in a list, or each one's neighbours. */
#include "codec/npy_array.h"
#include "engine/pairs.h"

#include <stdlib.h>

static size_t most_pairs(const pairs_work *work)
{
    return work->call->engine->settings.max_pairs;
}

static size_t all_pairs(const pairs_work *work)
{
    return (size_t)work->image_count * (size_t)(work->image_count - 1) / 2;
}

/* The most that neighbours can add. */
static size_t neighbor_pairs(const pairs_work *work)
{
    const options *settings = &work->call->settings;
    if (!pairs_will_add_neighbors(settings)) return 0;
    return min_size((size_t)work->image_count * (size_t)settings->neighbors, all_pairs(work));
}

static status refuse_long_list(const pairs_work *work, problem *why)
{
    return problem_set(why, STATUS_TOO_LARGE,
                       "it lists more than %zu pairs; split the list, or raise --max-pairs",
                       most_pairs(work));
}

/* Makes room for `listed` pairs, and for the neighbours after them. */
static status allocate_pairs(pairs_work *work, size_t listed, problem *why)
{
    const size_t room = listed + neighbor_pairs(work);
    if (room > most_pairs(work))
        return problem_set(why, STATUS_TOO_LARGE,
                           "%d images make %s%zu pairs, past the limit of %zu; send fewer images, "
                           "choose pairs by a 'pairs' part or by %sneighbors, or raise --max-pairs",
                           work->image_count, room > listed ? "up to " : "", room, most_pairs(work),
                           room > listed ? "fewer " : "");
    work->result->pairs = job_alloc(work->call->job, room * sizeof(listed_pair), why);
    return work->result->pairs ? STATUS_OK : why->code;
}

static void add_pair(pairs_work *work, int a, int b)
{
    work->result->pairs[work->result->count++] = (listed_pair){.a = a, .b = b};
}

static status add_listed_pair(pairs_work *work, double a, double b, problem *why)
{
    const int entry = work->result->count;
    const double positions[] = {a, b};
    for (int i = 0; i < 2; i++)
        if (!(positions[i] >= 0 && positions[i] < work->image_count) ||
            positions[i] != floor(positions[i]))
            return problem_set(why, STATUS_BAD_REQUEST,
                               "entry %d names image %.15g, but the images are numbered from 0 to "
                               "%d, in the order sent",
                               entry, positions[i], work->image_count - 1);
    if (a == b)
        return problem_set(why, STATUS_BAD_REQUEST, "entry %d pairs image %d with itself", entry,
                           (int)a);
    add_pair(work, (int)a, (int)b);
    return STATUS_OK;
}

static status refuse_shape(problem *why)
{
    return problem_set(why, STATUS_BAD_REQUEST,
                       "it must list pairs of the images' positions, as in [[0, 1], [0, 2]]");
}

static status take_tree(pairs_work *work, const json_t *root, problem *why)
{
    if (!json_is_array(root)) return refuse_shape(why);
    if (allocate_pairs(work, json_array_size(root), why)) return why->code;
    for (size_t i = 0; i < json_array_size(root); i++) {
        const json_t *row = json_array_get(root, i);
        const json_t *a = json_array_get(row, 0), *b = json_array_get(row, 1);
        if (json_array_size(row) != 2 || !json_is_number(a) || !json_is_number(b)) {
            refuse_shape(why);
            return problem_append(why, "; entry %zu is no such pair", i);
        }
        if (add_listed_pair(work, json_number_value(a), json_number_value(b), why))
            return why->code;
    }
    return STATUS_OK;
}

static status take_json(pairs_work *work, span content, problem *why)
{
    const struct call *call = work->call;
    const json_limits limits = {{call->engine->settings.max_json_bytes, "--max-json-bytes"},
                                {most_pairs(work), "--max-pairs"}};
    json_text text = {0};
    if (json_input_check(content, JSON_LIST, &limits, call_allocator(call), &text, why))
        return text.tree_bytes ? refuse_long_list(work, why) : why->code;
    reservation tree;
    if (job_reserve(call->job, text.tree_bytes, &tree, why)) return why->code;
    json_t *root = json_input_parse(text, why);
    const status result = root ? take_tree(work, root, why) : why->code;
    json_decref(root);
    job_unreserve(call->job, tree);
    return result;
}

static status take_npy(pairs_work *work, span content, problem *why)
{
    npy_array array;
    if (npy_read(content, &array, why)) return why->code;
    if (!npy_is_table(&array, 2)) return refuse_shape(why);
    if (array.shape[0] > most_pairs(work)) return refuse_long_list(work, why);
    if (allocate_pairs(work, array.shape[0], why)) return why->code;
    for (size_t i = 0; i < array.shape[0]; i++)
        if (add_listed_pair(work, npy_cell(&array, i, 0), npy_cell(&array, i, 1), why))
            return why->code;
    return STATUS_OK;
}

static status take_rows(pairs_work *work, const pair_input *given, problem *why)
{
    if (given->count > most_pairs(work)) return refuse_long_list(work, why);
    if (allocate_pairs(work, given->count, why)) return why->code;
    for (size_t i = 0; i < given->count; i++)
        if (add_listed_pair(work, given->rows[2 * i], given->rows[2 * i + 1], why))
            return why->code;
    return STATUS_OK;
}

static status take_list(pairs_work *work, const call_input *list, problem *why)
{
    if (list->kind == INPUT_PAIRS) return take_rows(work, &list->pairs, why);
    if (list->kind != INPUT_FILE) return refuse_input_kind("pairs, or their JSON or .npy", why);
    return is_npy(list->file) ? take_npy(work, list->file, why) : take_json(work, list->file, why);
}

status pairs_choose(pairs_work *work, problem *why)
{
    const call_input *list = call_find_input(work->call, "pairs");
    if (list) return take_list(work, list, why) ? blame_part(why, "pairs") : STATUS_OK;
    if (work->call->settings.neighbors) return allocate_pairs(work, 0, why);
    if (allocate_pairs(work, all_pairs(work), why)) return why->code;
    for (int a = 0; a < work->image_count; a++)
        for (int b = a + 1; b < work->image_count; b++)
            add_pair(work, a, b);
    return STATUS_OK;
}

/* Keys sort by the lower position and then the higher. Of two for one pair, a listed one is first.
 */
static uint64_t key_of(int a, int b, bool is_neighbor)
{
    return (uint64_t)min_int(a, b) << 32 | (uint64_t)max_int(a, b) << 1 | is_neighbor;
}

static int compare_keys(const void *first, const void *second)
{
    const uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static status add_neighbors(pairs_work *work, problem *why)
{
    const pairs_result *result = work->result;
    const size_t places = (size_t)work->image_count * (size_t)result->neighbor_count;
    uint64_t *keys =
        job_alloc(work->call->job, ((size_t)result->count + places) * sizeof *keys, why);
    if (!keys) return why->code;
    size_t count = 0;
    for (int i = 0; i < result->count; i++)
        keys[count++] = key_of(result->pairs[i].a, result->pairs[i].b, false);
    for (size_t i = 0; i < places; i++)
        if (result->neighbors[i] >= 0)
            keys[count++] =
                key_of((int)(i / (size_t)result->neighbor_count), result->neighbors[i], true);
    qsort(keys, count, sizeof *keys, compare_keys);
    for (size_t i = 0; i < count; i++)
        if (keys[i] & 1 && (i == 0 || keys[i - 1] >> 1 != keys[i] >> 1))
            add_pair(work, (int)(keys[i] >> 32), (int)((uint32_t)keys[i] >> 1));
    return STATUS_OK;
}

status pairs_complete_choice(pairs_work *work, problem *why)
{
    pairs_result *result = work->result;
    const struct image_result *images = result->images.images;
    int kept = 0;
    for (int i = 0; i < result->count; i++)
        if (!images[result->pairs[i].a].failure && !images[result->pairs[i].b].failure)
            result->pairs[kept++] = result->pairs[i];
    result->count = kept;
    return pairs_will_add_neighbors(&work->call->settings) ? add_neighbors(work, why) : STATUS_OK;
}
