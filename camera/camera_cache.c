#include "camera/camera_cache.h"

#include "camera/cache_internal.h"
#include "camera/camera_files.h"
#include "camera/camera_folder.h"
#include "camera/map_build.h"
#include "core/cancel.h"

#include <dirent.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <zlib.h>

enum {
    BUCKETS = 1024,
    MAX_IDLE_VIEWS = 1024,
    MAP_SAMPLES = 64,
    SAMPLE_BYTES = 64,
    NAME_TRUST_MS = 1000, /* after which a name's files are read again */
    POLL_MS = 4           /* between a waiting thread's checks for cancellation */
};

typedef struct entry {
    camera_view view; /* first, so that a view leads to its entry */
    camera_cache *cache;
    camera_query *key;
    uint32_t digest;
    camera_budget map_budget; /* wraps the cache's, and makes room first */
    size_t bytes;
    problem failure; /* this, `bytes` and `view` belong to the builder until `built` */

    /* Under the cache's lock. */
    bool built, listed;
    int holders;
    size_t charged; /* against keep_bytes: `bytes`, or 0 if it is too large to keep */
    nanoseconds read_at;
    LIST_ENTRY(entry) in_bucket; /* while listed */
    TAILQ_ENTRY(entry) in_queue; /* while idle, which is with no holders */
} entry;

typedef TAILQ_HEAD(entry_queue, entry) entry_queue;

struct camera_cache {
    char *folder;
    const char *folder_name;
    size_t keep_bytes;
    named_limit max_text;
    camera_budget host;    /* the service's */
    camera_budget counted; /* wraps it */
    atomic_size_t bytes;
    atomic_uint_fast64_t hits;

    pthread_mutex_t lock;
    pthread_cond_t build_ended;
    LIST_HEAD(bucket, entry) buckets[BUCKETS]; /* at most one entry for each digest and slot */
    entry_queue idle;                          /* stalest first */
    size_t listed_count, idle_count;
    size_t charged; /* for all views: being built, held and idle */
    uint64_t builds;
};

static uLong digest_text(uLong digest, const char *text)
{
    return text ? crc32_z(digest, (const Bytef *)text, strlen(text) + 1) : digest;
}

static uLong digest_content(uLong digest, span content)
{
    const size_t step = content.size / MAP_SAMPLES;
    if (!content.size) return digest;
    if (!is_lookup_map(content) || step < SAMPLE_BYTES)
        return crc32_z(digest, content.data, content.size);
    for (size_t i = 0; i < MAP_SAMPLES; i++)
        digest = crc32_z(digest, content.data + i * step, SAMPLE_BYTES);
    return digest;
}

/* A query is its own key. The digest covers what same_slot() compares and, without a name, all of
 * each text file and a sample of each lookup map. */
static uint32_t key_digest(const camera_query *query)
{
    const int numbers[] = {query->side, query->width, query->height, query->points_only};
    uLong digest = crc32_z(0, (const Bytef *)numbers, sizeof numbers);
    digest = digest_text(digest_text(digest, query->name), query->camera_id);
    for (int i = 0; !query->name && i < query->file_count; i++)
        digest = digest_content(digest, query->files[i].content);
    return (uint32_t)digest;
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Compares everything but the files. */
static bool same_slot(const camera_query *a, const camera_query *b)
{
    return a->side == b->side && a->width == b->width && a->height == b->height &&
           a->points_only == b->points_only && same_text(a->name, b->name) &&
           same_text(a->camera_id, b->camera_id);
}

/* Compares every byte of the files, but not their names. */
static bool same_files(const camera_query *a, const camera_query *b)
{
    if (a->file_count != b->file_count) return false;
    for (int i = 0; i < a->file_count; i++) {
        const span ours = a->files[i].content;
        const span theirs = b->files[i].content;
        if (ours.size != theirs.size) return false;
        if (ours.size && memcmp(ours.data, theirs.data, ours.size) != 0) return false;
    }
    return true;
}

static size_t text_size(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

/* Returns the copy, or NULL for no bytes. */
static const void *append(uint8_t **end, const void *bytes, size_t size)
{
    if (!size) return NULL;
    uint8_t *copy = *end;
    for (size_t at = 0; at < size && !cancelled(); at += BYTES_PER_POLL)
        memcpy(copy + at, (const uint8_t *)bytes + at, min_size(size - at, BYTES_PER_POLL));
    *end += size;
    return copy;
}

/* A copy that owns all it points to, for camera_free(); or NULL, with `why` filled. */
static camera_query *key_copy(const camera_query *query, const camera_budget *budget, problem *why)
{
    size_t size = sizeof *query + text_size(query->name) + text_size(query->camera_id);
    for (int i = 0; i < query->file_count; i++) {
        const calibration_file *file = &query->files[i];
        size += sizeof *file + text_size(file->name) + file->content.size;
    }
    camera_query *copy = camera_allocate(budget, size, why);
    if (!copy) return NULL;

    calibration_file *files = (calibration_file *)(copy + 1);
    uint8_t *end = (uint8_t *)(files + query->file_count);
    *copy = *query;
    copy->files = files;
    copy->admit = NULL;
    copy->context = NULL;
    copy->name = append(&end, query->name, text_size(query->name));
    copy->camera_id = append(&end, query->camera_id, text_size(query->camera_id));
    for (int i = 0; i < query->file_count; i++) {
        files[i] = query->files[i];
        files[i].name = append(&end, files[i].name, text_size(files[i].name));
        files[i].content.data = append(&end, files[i].content.data, files[i].content.size);
    }
    if (!check_cancelled(why)) return copy;
    camera_free(budget, copy);
    return NULL;
}

static void entry_destroy(entry *item)
{
    const camera_budget *budget = &item->cache->counted;
    lens_map_free(&item->view.map, budget);
    camera_free(budget, item->key);
    camera_free(budget, item);
}

static entry *look_up_locked(camera_cache *cache, const camera_query *query, uint32_t digest)
{
    entry *item = LIST_FIRST(&cache->buckets[digest % BUCKETS]);
    while (item && !(item->digest == digest && same_slot(item->key, query)))
        item = LIST_NEXT(item, in_bucket);
    return item;
}

static entry *hold_locked(entry *item)
{
    if (item && item->holders++ == 0) {
        TAILQ_REMOVE(&item->cache->idle, item, in_queue);
        item->cache->idle_count--;
    }
    return item;
}

static void unlist_locked(entry *item)
{
    if (!item->listed) return;
    LIST_REMOVE(item, in_bucket);
    item->listed = false;
    item->cache->listed_count--;
}

static void charge_locked(entry *item, size_t bytes)
{
    item->cache->charged -= item->charged;
    item->charged = bytes <= item->cache->keep_bytes ? bytes : 0;
    item->cache->charged += item->charged;
}

/* Frees the stalest idle view, if there is one and the views take more than `most_bytes`. */
static bool evict_stalest(camera_cache *cache, size_t most_bytes)
{
    pthread_mutex_lock(&cache->lock);
    const bool over = cache->charged > most_bytes || cache->idle_count > MAX_IDLE_VIEWS;
    entry *stalest = over ? hold_locked(TAILQ_FIRST(&cache->idle)) : NULL;
    if (stalest) {
        unlist_locked(stalest);
        charge_locked(stalest, 0);
    }
    pthread_mutex_unlock(&cache->lock);
    if (!stalest) return false;
    entry_destroy(stalest);
    return true;
}

static void evict_excess(camera_cache *cache)
{
    while (evict_stalest(cache, cache->keep_bytes))
        continue;
}

/* Evicts what must go for `item` to be kept at a size of `bytes`. */
static void make_room(entry *item, size_t bytes)
{
    pthread_mutex_lock(&item->cache->lock);
    charge_locked(item, bytes);
    pthread_mutex_unlock(&item->cache->lock);
    evict_excess(item->cache);
}

static status reserve_counted(void *context, size_t bytes, problem *why)
{
    camera_cache *cache = context;
    const camera_budget *host = &cache->host;
    status outcome = host->reserve ? host->reserve(host->context, bytes, why) : STATUS_OK;
    while (outcome == STATUS_OVERLOADED && host->reserve && evict_stalest(cache, 0))
        outcome = host->reserve(host->context, bytes, why);
    if (!outcome) cache->bytes += bytes;
    return outcome;
}

static void release_counted(void *context, size_t bytes)
{
    camera_cache *cache = context;
    cache->bytes -= bytes;
    if (cache->host.release) cache->host.release(cache->host.context, bytes);
}

static status reserve_for_map(void *context, size_t bytes, problem *why)
{
    entry *item = context;
    make_room(item, item->bytes + bytes);
    if (reserve_counted(item->cache, bytes, why)) return why->code;
    item->bytes += bytes;
    return STATUS_OK;
}

static void release_for_map(void *context, size_t bytes)
{
    entry *item = context;
    item->bytes -= bytes;
    release_counted(item->cache, bytes);
}

/* The caller holds it. */
static entry *entry_create(camera_cache *cache, const camera_query *query, uint32_t digest,
                           problem *why)
{
    entry *item = camera_allocate(&cache->counted, sizeof *item, why);
    if (!item) return NULL;
    *item = (entry){.cache = cache,
                    .digest = digest,
                    .map_budget = {reserve_for_map, release_for_map, item},
                    .holders = 1};
    item->key = key_copy(query, &cache->counted, why);
    item->bytes = camera_allocation_size(item) + camera_allocation_size(item->key);
    if (item->key) return item;
    entry_destroy(item);
    return NULL;
}

static void release(entry *item)
{
    if (!item) return;
    camera_cache *cache = item->cache;
    pthread_mutex_lock(&cache->lock);
    const bool unheld = --item->holders == 0;
    const bool kept = unheld && item->listed && item->charged;
    if (kept) {
        TAILQ_INSERT_TAIL(&cache->idle, item, in_queue);
        cache->idle_count++;
    } else if (unheld) {
        unlist_locked(item);
        charge_locked(item, 0);
    }
    pthread_mutex_unlock(&cache->lock);
    if (kept)
        evict_excess(cache);
    else if (unheld)
        entry_destroy(item);
}

/* Lookup maps are megabytes, so files are compared with the entry held and the lock free. */
static entry *keep_if_same(entry *held, const camera_query *query)
{
    if (held && same_files(held->key, query)) return held;
    release(held);
    return NULL;
}

const camera_view *camera_cache_find(camera_cache *cache, const camera_query *query)
{
    problem unused;
    if (camera_files_check(query, cache->max_text, &unused)) return NULL;
    if (query->name && query->file_count) return NULL;
    const uint32_t digest = key_digest(query);
    const nanoseconds trusted_since =
        query->name ? clock_now() - NAME_TRUST_MS * MILLISECOND : INT64_MIN;
    pthread_mutex_lock(&cache->lock);
    entry *item = look_up_locked(cache, query, digest);
    item = item && item->built && item->read_at > trusted_since ? hold_locked(item) : NULL;
    pthread_mutex_unlock(&cache->lock);
    if (!query->name) item = keep_if_same(item, query);
    if (!item) return NULL;
    cache->hits++;
    return &item->view;
}

/* Lists `fresh` and returns it, unless an entry with the same files is there: then holds that.
 * With `fresh` NULL it only looks. */
static entry *join_or_list(camera_cache *cache, const camera_query *query, uint32_t digest,
                           entry *fresh)
{
    pthread_mutex_lock(&cache->lock);
    entry *rival = hold_locked(look_up_locked(cache, query, digest));
    if (rival) {
        pthread_mutex_unlock(&cache->lock);
        if (keep_if_same(rival, query)) return rival;
        pthread_mutex_lock(&cache->lock);
    }
    entry *outdated = fresh ? hold_locked(look_up_locked(cache, query, digest)) : NULL;
    if (outdated) unlist_locked(outdated);
    if (fresh) {
        LIST_INSERT_HEAD(&cache->buckets[digest % BUCKETS], fresh, in_bucket);
        fresh->listed = true;
        cache->listed_count++;
    }
    pthread_mutex_unlock(&cache->lock);
    release(outdated);
    return fresh;
}

static void build(entry *item)
{
    camera_cache *cache = item->cache;
    item->failure.code = camera_view_build(&item->view, item->key, &cache->counted,
                                           &item->map_budget, &item->failure);
    if (!item->failure.code) make_room(item, item->bytes);
    pthread_mutex_lock(&cache->lock);
    item->built = true;
    cache->builds++;
    if (item->failure.code) unlist_locked(item);
    pthread_cond_broadcast(&cache->build_ended);
    pthread_mutex_unlock(&cache->lock);
}

/* Waits for the build and returns its outcome, unless this thread is cancelled first. It notes that
 * the entry's files were still current at `read_at`. */
static status await(entry *item, nanoseconds read_at, problem *why)
{
    camera_cache *cache = item->cache;
    pthread_mutex_lock(&cache->lock);
    while (!item->built && !cancelled()) {
        const struct timespec until = clock_timespec(clock_now() + POLL_MS * MILLISECOND);
        pthread_cond_clockwait(&cache->build_ended, &cache->lock, CLOCK_MONOTONIC, &until);
    }
    const bool built = item->built;
    if (read_at > item->read_at) item->read_at = read_at;
    pthread_mutex_unlock(&cache->lock);
    if (!built) return check_cancelled(why);
    if (item->failure.code) *why = item->failure;
    return item->failure.code;
}

static status get_with_files(camera_cache *cache, const camera_query *query, nanoseconds read_at,
                             const camera_view **out, problem *why)
{
    const uint32_t digest = key_digest(query);
    entry *fresh = NULL;
    entry *item = join_or_list(cache, query, digest, NULL);
    if (!item) {
        fresh = entry_create(cache, query, digest, why);
        if (!fresh) return why->code;
        item = join_or_list(cache, query, digest, fresh);
    }
    const bool ours = item == fresh;
    if (ours) build(item);
    if (fresh && !ours) entry_destroy(fresh);
    if (await(item, read_at, why)) {
        release(item);
        return why->code;
    }
    cache->hits += !ours;
    *out = &item->view;
    return STATUS_OK;
}

/* Gives a query by name its files, which stay in `read`, and checks the files of any query. */
static status gather_files(camera_cache *cache, camera_query *query, named_files *read,
                           problem *why)
{
    if (query->name && query->file_count)
        return problem_set(why, STATUS_BAD_REQUEST, "send camera as a part or as a name, not both");
    if (query->name) {
        const camera_folder folder = {cache->folder, cache->folder_name, cache->max_text,
                                      &cache->counted};
        if (camera_folder_read(&folder, query->name, read, why)) return why->code;
        query->files = read->files;
        query->file_count = read->count;
    }
    return camera_files_check(query, cache->max_text, why);
}

status camera_cache_get(camera_cache *cache, const camera_query *query, const camera_view **out,
                        problem *why)
{
    *out = camera_cache_find(cache, query);
    if (*out) return STATUS_OK;

    const nanoseconds read_at = clock_now();
    named_files read = {0};
    camera_query with_files = *query;
    status outcome = gather_files(cache, &with_files, &read, why);
    if (!outcome) outcome = camera_files_admit(&with_files, why);
    /* If the thread that this one waited for was cancelled, another must build in its place. */
    for (bool again = !outcome; again; again = outcome == STATUS_CANCELLED && !cancelled())
        outcome = get_with_files(cache, &with_files, read_at, out, why);
    named_files_free(&read, &cache->counted);
    return outcome;
}

status camera_cache_read_camera(camera_cache *cache, const camera_query *query, camera *out,
                                problem *why)
{
    named_files read = {0};
    camera_query unsized = {.files = query->files,
                            .file_count = query->file_count,
                            .name = query->name,
                            .camera_id = query->camera_id};
    status outcome = gather_files(cache, &unsized, &read, why);
    if (!outcome) outcome = camera_files_choose(&unsized, &cache->counted, out, NULL, why);
    named_files_free(&read, &cache->counted);
    return outcome;
}

size_t camera_view_bytes(const camera_view *view)
{
    return ((const entry *)view)->bytes;
}

void camera_view_release(const camera_view *view)
{
    release((entry *)view);
}

bool camera_cache_trim(camera_cache *cache)
{
    bool any = false;
    while (evict_stalest(cache, 0))
        any = true;
    return any;
}

camera_cache_counts camera_cache_count(camera_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    const camera_cache_counts counts = {cache->hits, cache->builds, cache->listed_count,
                                        cache->bytes};
    pthread_mutex_unlock(&cache->lock);
    return counts;
}

void camera_cache_list(camera_cache *cache, void (*visit)(void *context, const char *name),
                       void *context)
{
    camera_folder_list(cache->folder, visit, context);
}

status camera_cache_create(const camera_cache_config *config, camera_cache **out, problem *why)
{
    *out = NULL;
    if (config->folder) {
        DIR *folder = opendir(config->folder);
        if (!folder) {
            return problem_set(why, STATUS_NOT_FOUND, "cannot open the %s folder %s: %m",
                               config->folder_name, config->folder);
        }
        closedir(folder);
    }
    camera_cache *cache = calloc(1, sizeof *cache);
    if (cache && config->folder) cache->folder = strdup(config->folder);
    if (!cache || (config->folder && !cache->folder)) {
        free(cache);
        return problem_set(why, STATUS_OVERLOADED, "there is no memory for the camera cache");
    }
    cache->keep_bytes = config->keep_bytes;
    cache->folder_name = config->folder_name;
    cache->max_text = config->max_text;
    if (!cache->max_text.most) cache->max_text.most = MAX_CALIBRATION_TEXT;
    cache->host = config->budget;
    cache->counted = (camera_budget){reserve_counted, release_counted, cache};
    pthread_mutex_init(&cache->lock, NULL);
    pthread_cond_init(&cache->build_ended, NULL);
    TAILQ_INIT(&cache->idle);
    *out = cache;
    return STATUS_OK;
}

void camera_cache_destroy(camera_cache *cache)
{
    if (!cache) return;
    camera_cache_trim(cache);
    pthread_cond_destroy(&cache->build_ended);
    pthread_mutex_destroy(&cache->lock);
    free(cache->folder);
    free(cache);
}
