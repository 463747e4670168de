/* Every path through the scheduler gives the CPU back end's result. */
#include "codec/decode.h"
#include "scheduler/scheduler.h"
#include "tests/support/decoded.h"
#include "tests/support/fake_backend.h"
#include "tests/support/jpeg_maker.h"
#include "tests/support/suite.h"
#include "tests/support/waiting.h"

#include <stdlib.h>

enum {
    MIB = 1 << 20,
    CORNERS = 50,
    MAX_FILES = 40
};

/* What a job is to do, and what came of it. */
typedef struct order {
    made_file files[MAX_FILES];
    int count;
    const made_file *mask;
    bool slow;              /* both steps ask for a worker */
    int more_waves;         /* of the same tasks */
    const image *on_device; /* in place of the files */
    options settings;
    uint64_t *finished_as; /* gets the job's place among those that have finished */
    struct {
        status code;
        int count;
        keypoint corners[CORNERS];
    } results[MAX_FILES];
} order;

typedef struct rig {
    fake_controls *controls;
    backend *device;
    budget *memory;
    scheduler *jobs;
} rig;

static operation *load(struct job *job, job_task *entry, made_file file, bool as_mask)
{
    image_header *header = job_alloc(job, sizeof *header, &entry->failure);
    jpeg_layout *layout = header ? job_alloc(job, sizeof *layout, &entry->failure) : NULL;
    const decode_settings how = {.channels = 1,
                                 .as_mask = as_mask,
                                 .max_pixels = {SIZE_MAX, ""},
                                 .max_jpeg_scans = {100, ""}};
    if (!layout || image_probe(file_span(file), &how, header, layout, &entry->failure)) return NULL;
    const image shape = {.width = header->width, .height = header->height, .channels = 1};
    return task_load_file(&entry->task, header, header->has_layout && !as_mask ? layout : NULL,
                          shape);
}

static step_result plan(struct job *job, bool on_worker, problem *why)
{
    order *asked = job->context;
    if (asked->slow && !on_worker) return STEP_NEEDS_WORKER;
    job->finish_on_worker = asked->slow;
    job->plans_again = asked->more_waves > 0;
    if (job->plans_again) asked->more_waves--;
    if (job_add_tasks(job, asked->count, why)) return STEP_FAILED;
    for (int i = 0; i < asked->count; i++) {
        job_task *entry = &job->tasks[i];
        features room = {.corners = job_alloc(job, CORNERS * sizeof(keypoint), why)};
        room.descriptors = job_alloc(job, CORNERS * MAX_DESCRIPTOR_BYTES, why);
        if (!room.corners || !room.descriptors) return STEP_FAILED;
        const operation *mask = asked->mask ? load(job, entry, *asked->mask, true) : NULL;
        const operation *source = asked->on_device
                                      ? task_load_pixels(&entry->task, *asked->on_device, true)
                                      : load(job, entry, asked->files[i], false);
        if (source)
            task_detect(&entry->task, source, mask, (feature_arguments){&asked->settings, NULL},
                        room);
    }
    return STEP_DONE;
}

static status finish(struct job *job, problem *why)
{
    static _Atomic uint64_t finished;
    (void)why;
    order *asked = job->context;
    if (asked->finished_as) *asked->finished_as = finished++;
    memset(asked->results, 0, sizeof asked->results);
    for (int i = 0; i < asked->count; i++) {
        const struct task *task = &job->tasks[i].task;
        asked->results[i].code = job->tasks[i].failure.code;
        if (asked->results[i].code) continue;
        const features *found = &task->operations[task->count - 1].result.features.found;
        asked->results[i].count = found->count;
        memcpy(asked->results[i].corners, found->corners, (size_t)found->count * sizeof(keypoint));
    }
    return STATUS_OK;
}

static rig rig_open_with(int lanes, size_t bytes, int max_batch, int workers)
{
    rig self = {.controls = fake_backend_reset(),
                .memory = budget_create((named_limit){bytes, "the budget"})};
    problem why;
    if (lanes) fake_backend_open(&(gpu_config){.lanes = lanes}, &self.device, &why);
    const scheduler_config config = {
        .device = self.device, .workers = workers, .max_batch = max_batch};
    ck_assert_int_eq(scheduler_create(&config, &self.jobs, &why), STATUS_OK);
    return self;
}

static rig rig_open(int lanes, size_t bytes, int max_batch)
{
    return rig_open_with(lanes, bytes, max_batch, 3);
}

static void rig_close(rig *self)
{
    scheduler_destroy(self->jobs);
    ck_assert_uint_eq(budget_measure(self->memory).used, 0);
    if (self->device) self->device->destroy(self->device);
    budget_destroy(self->memory);
}

static struct job *job_for(const rig *self, order *asked)
{
    static const job_steps steps = {.plan = plan, .finish = finish};
    problem why;
    struct job *job = job_create(self->memory, &why);
    ck_assert_ptr_nonnull(job);
    job->steps = &steps;
    job->context = asked;
    return job;
}

static status run(const rig *self, order *asked)
{
    problem why;
    struct job *job = job_for(self, asked);
    const status result = scheduler_run(self->jobs, job, &why);
    job_release(job);
    return result;
}

static order on_the_cpu(order asked)
{
    rig plain = rig_open(0, 256 * MIB, 0);
    ck_assert_int_eq(run(&plain, &asked), STATUS_OK);
    ck_assert_int_gt(asked.results[0].count, 0);
    rig_close(&plain);
    return asked;
}

static order order_of(int count, int width, int height, bool progressive)
{
    order asked = {.count = count, .settings = options_for(DETECTOR_SHI_TOMASI)};
    asked.settings.max_corners = CORNERS;
    for (int i = 0; i < count; i++)
        asked.files[i] = make_jpeg(&(jpeg_recipe){
            .width = width, .height = height, .seed = (uint64_t)i, .progressive = progressive});
    return asked;
}

static void order_free(order *asked)
{
    for (int i = 0; i < asked->count; i++)
        free(asked->files[i].data);
}

static void expect_counts(const rig *self, uint64_t gpu, uint64_t host, uint64_t back,
                          uint64_t fallbacks)
{
    const scheduler_counters *counters = scheduler_count(self->jobs);
    ck_assert_uint_eq(counters->images[DECODED_ON_GPU], gpu);
    ck_assert_uint_eq(counters->images[DECODED_ON_HOST], host);
    ck_assert_uint_eq(counters->images[DECODED_AFTER_HANDBACK], back);
    ck_assert_uint_eq(counters->cpu_fallbacks, fallbacks);
}

START_TEST(every_path_gives_the_same_result)
{
    const bool refuse_jpegs = _i & 1;
    const bool refuse_tasks = _i & 2;
    order asked = order_of(2, 150, 100, false);
    asked.files[asked.count++] =
        make_jpeg(&(jpeg_recipe){.width = 150, .height = 100, .progressive = true});
    made_file mask = make_jpeg(
        &(jpeg_recipe){.width = 150, .height = 100, .content = JPEG_HARSH, .colour = JPEG_GREY});
    asked.mask = _i & 4 ? &mask : NULL;
    asked.slow = _i & 8;
    const order wanted = on_the_cpu(asked);

    rig lanes = rig_open(2, 64 * MIB, 0);
    lanes.controls->refuse_jpegs = refuse_jpegs;
    lanes.controls->refuse_tasks = refuse_tasks;
    ck_assert_int_eq(run(&lanes, &asked), STATUS_OK);
    ck_assert_mem_eq(asked.results, wanted.results, sizeof wanted.results);
    const bool back = refuse_jpegs || refuse_tasks;
    expect_counts(&lanes, back ? 0 : 2, 1, back ? 2 : 0, refuse_tasks ? 3 : 0);
    rig_close(&lanes);
    order_free(&asked);
    free(mask.data);
}

START_TEST(a_bad_image_costs_the_others_nothing)
{
    order asked = order_of(4, 150, 100, false);
    const order whole = on_the_cpu(asked);
    asked.files[1].size -= asked.files[1].size / 3;
    asked.files[2].data[0] = 0;
    rig either = rig_open(_i, 64 * MIB, 0);
    ck_assert_int_eq(run(&either, &asked), STATUS_OK);
    ck_assert_int_eq(asked.results[1].code, STATUS_DAMAGED_IMAGE);
    ck_assert_int_eq(asked.results[2].code, STATUS_UNSUPPORTED_IMAGE);
    ck_assert_mem_eq(&asked.results[0], &whole.results[0], sizeof whole.results[0]);
    ck_assert_mem_eq(&asked.results[3], &whole.results[3], sizeof whole.results[3]);
    rig_close(&either);
    order_free(&asked);
}

START_TEST(a_free_lane_takes_what_waits_up_to_the_cap_and_what_fits)
{
    static const struct {
        int cap, fits, largest;
    } cases[] = {{0, 0, 20}, {8, 0, 8}, {8, 3, 3}};
    order asked = order_of(20, 100, 80, false);
    const order wanted = on_the_cpu(asked);
    rig lane = rig_open(1, 64 * MIB, cases[_i].cap);
    lane.controls->most_tasks = cases[_i].fits;
    ck_assert_int_eq(run(&lane, &asked), STATUS_OK);
    ck_assert_int_eq(lane.controls->largest_batch, cases[_i].largest);
    ck_assert_int_eq(lane.controls->tasks_run, 20);
    ck_assert_mem_eq(asked.results, wanted.results, sizeof wanted.results);
    rig_close(&lane);
    order_free(&asked);
}

/* Whatever the budget, each image is right or refused, and once one fits they all take turns. */
START_TEST(a_tight_budget_makes_tasks_wait_or_fail_but_never_hang)
{
    order asked = order_of(6, 320, 240, true);
    const order wanted = on_the_cpu(asked);
    int refusals = 0;
    size_t bytes = 6 * BUDGET_GRANULE;
    for (bool all_right = false; !all_right; bytes += bytes / 8) {
        rig tight = rig_open(_i ? 2 : 0, bytes, 0);
        tight.controls->refuse_tasks = _i == 2;
        const status result = run(&tight, &asked);
        all_right = true;
        for (int i = 0; i < asked.count; i++) {
            const status code = result ? result : asked.results[i].code;
            if (!code)
                ck_assert_mem_eq(&asked.results[i], &wanted.results[i], sizeof *wanted.results);
            ck_assert(!code || code == STATUS_TOO_LARGE);
            all_right &= !code;
        }
        refusals += !all_right;
        rig_close(&tight);
    }
    ck_assert_int_gt(refusals, 3);
    order_free(&asked);
}

START_TEST(a_job_is_posted_once_however_its_abort_races_its_end)
{
    order asked = order_of(3, 64, 64, false);
    rig lanes = rig_open(_i, 64 * MIB, 0);
    mailbox *inbox = scheduler_open_mailbox(lanes.jobs);
    const problem cancelled = {STATUS_DEADLINE, "cancelled"};
    for (int round = 0; round < 300; round++) {
        problem why;
        struct job *job = job_for(&lanes, &asked);
        ck_assert_int_eq(scheduler_submit(lanes.jobs, job,
                                          (job_recipient){.inbox = inbox, .tag = &asked},
                                          START_HERE, &why),
                         STATUS_OK);
        nanosleep(&(struct timespec){.tv_nsec = round * 2000L}, NULL);
        job_abort(job, &cancelled);
        struct job *ended = NULL;
        while (!(ended = mailbox_collect(inbox)))
            mailbox_wait(inbox, NULL, 0, NEVER);
        ck_assert(ended == job && job_tag(job) == &asked);
        job_times times;
        const status result = job_conclude(job, &times, &why);
        ck_assert(result == STATUS_OK || result == STATUS_DEADLINE);
        job_release(job);
    }
    ck_assert(scheduler_settle(lanes.jobs));
    ck_assert_ptr_null(mailbox_collect(inbox));
    rig_close(&lanes);
    order_free(&asked);
}

START_TEST(after_a_fault_every_job_is_unavailable)
{
    order asked = order_of(10, 64, 64, false);
    rig lanes = rig_open(2, 64 * MIB, 2);
    ck_assert_ptr_null(scheduler_fault(lanes.jobs));
    lanes.controls->fail = true;
    ck_assert_int_eq(run(&lanes, &asked), STATUS_UNAVAILABLE);
    lanes.controls->fail = false;
    ck_assert_int_eq(run(&lanes, &asked), STATUS_UNAVAILABLE);
    ck_assert_ptr_nonnull(strstr(scheduler_fault(lanes.jobs)->detail, "illegal memory access"));
    rig_close(&lanes);
    order_free(&asked);
}

static struct job *submit(const rig *self, order *asked, mailbox *inbox, first_thread start)
{
    problem why;
    struct job *job = job_for(self, asked);
    ck_assert_int_eq(
        scheduler_submit(self->jobs, job, (job_recipient){.inbox = inbox}, start, &why), STATUS_OK);
    return job;
}

/* Returns the order of the next job to end, which must have had that outcome. */
static order *next_to_end(mailbox *inbox, status wanted)
{
    struct job *job = NULL;
    while (!(job = mailbox_collect(inbox)))
        mailbox_wait(inbox, NULL, 0, NEVER);
    order *asked = job->context;
    job_times times;
    problem why;
    ck_assert_int_eq(job_conclude(job, &times, &why), wanted);
    job_release(job);
    return asked;
}

START_TEST(a_lane_takes_more_than_32_only_as_its_share)
{
    static const struct {
        int lanes, largest;
    } cases[] = {{1, MAX_FILES}, {2, 32}};
    order blocking[] = {order_of(1, 64, 64, false), order_of(1, 64, 64, false)};
    order burst = order_of(MAX_FILES, 64, 64, false);
    rig lanes = rig_open(cases[_i].lanes, 64 * MIB, 0);
    mailbox *inbox = scheduler_open_mailbox(lanes.jobs);
    lanes.controls->hold = true;
    for (int i = 0; i < cases[_i].lanes; i++) {
        submit(&lanes, &blocking[i], inbox, START_HERE);
        WAIT_UNTIL(lanes.controls->held == i + 1);
    }
    submit(&lanes, &burst, inbox, START_HERE);
    lanes.controls->hold = false;
    for (int i = 0; i <= cases[_i].lanes; i++)
        next_to_end(inbox, STATUS_OK);
    ck_assert_int_eq(lanes.controls->largest_batch, cases[_i].largest);
    rig_close(&lanes);
    order_free(&blocking[0]);
    order_free(&blocking[1]);
    order_free(&burst);
}

START_TEST(a_small_job_takes_turns_with_a_large_one)
{
    order large = order_of(MAX_FILES, 64, 64, false);
    order small = order_of(2, 64, 64, false);
    rig lane = rig_open(1, 64 * MIB, 2);
    mailbox *inbox = scheduler_open_mailbox(lane.jobs);
    lane.controls->hold = true;
    submit(&lane, &large, inbox, START_HERE);
    WAIT_UNTIL(lane.controls->held);
    submit(&lane, &small, inbox, START_HERE);
    lane.controls->hold = false;
    ck_assert_ptr_eq(next_to_end(inbox, STATUS_OK), &small);
    ck_assert_ptr_eq(next_to_end(inbox, STATUS_OK), &large);
    rig_close(&lane);
    order_free(&large);
    order_free(&small);
}

/* One batch ends them all, so their finishing steps wait for the one worker together. */
START_TEST(jobs_finish_in_the_order_in_which_they_came)
{
    enum {
        JOBS = 20
    };
    static order asked[JOBS];
    uint64_t places[JOBS];
    rig lane = rig_open_with(1, 64 * MIB, 0, 1);
    mailbox *inbox = scheduler_open_mailbox(lane.jobs);
    lane.controls->hold = true;
    for (int i = 0; i < JOBS; i++) {
        asked[i] = order_of(1, 64, 64, false);
        asked[i].slow = true;
        asked[i].finished_as = &places[i];
        submit(&lane, &asked[i], inbox, START_HERE);
        WAIT_UNTIL(lane.controls->held && scheduler_measure(lane.jobs).tasks_for_lanes == i);
    }
    lane.controls->hold = false;
    for (int i = 0; i < JOBS; i++)
        order_free(next_to_end(inbox, STATUS_OK));
    for (int i = 1; i < JOBS; i++)
        ck_assert_uint_eq(places[i], places[0] + (uint64_t)i);
    rig_close(&lane);
}

START_TEST(an_aborted_job_leaves_the_queue_at_once)
{
    order running = order_of(1, 64, 64, false);
    order waiting = order_of(5, 64, 64, false);
    rig lane = rig_open(1, 64 * MIB, 0);
    mailbox *inbox = scheduler_open_mailbox(lane.jobs);
    lane.controls->hold = true;
    submit(&lane, &running, inbox, START_HERE);
    WAIT_UNTIL(lane.controls->held);
    const size_t used = budget_measure(lane.memory).used;
    job_abort(submit(&lane, &waiting, inbox, START_HERE), &(problem){STATUS_CANCELLED, ""});
    ck_assert_ptr_eq(next_to_end(inbox, STATUS_CANCELLED), &waiting);
    ck_assert_uint_eq(budget_measure(lane.memory).used, used);
    ck_assert_uint_eq(scheduler_count(lane.jobs)->dropped_tasks, 5);
    lane.controls->hold = false;
    next_to_end(inbox, STATUS_OK);
    ck_assert_int_eq(lane.controls->tasks_run, 1);
    rig_close(&lane);
    order_free(&running);
    order_free(&waiting);
}

START_TEST(a_job_may_plan_wave_after_wave)
{
    order asked = order_of(3, 100, 80, false);
    const order wanted = on_the_cpu(asked);
    asked.more_waves = 2;
    rig lanes = rig_open(2, 64 * MIB, 0);
    ck_assert_int_eq(run(&lanes, &asked), STATUS_OK);
    ck_assert_int_eq(lanes.controls->tasks_run, 9);
    ck_assert_mem_eq(asked.results, wanted.results, sizeof wanted.results);
    rig_close(&lanes);
    order_free(&asked);
}

/* Together the files are several times the pinned memory. */
START_TEST(files_from_outside_the_budget_reach_a_lane_in_pinned_memory)
{
    order asked = order_of(0, 0, 0, false);
    for (; asked.count < MAX_FILES; asked.count++)
        asked.files[asked.count] =
            make_jpeg(&(jpeg_recipe){640, 480, JPEG_NOISE, .seed = (uint64_t)asked.count});
    const order wanted = on_the_cpu(asked);
    rig lanes = rig_open(2, 64 * MIB, 0);
    problem why;
    ck_assert_int_eq(budget_pin(lanes.memory, 2 * MIB, lanes.device, &why), STATUS_OK);
    lanes.controls->refuse_jpegs = _i;
    ck_assert_int_eq(run(&lanes, &asked), STATUS_OK);
    ck_assert_int_eq(lanes.controls->unpinned_scans, 0);
    ck_assert_mem_eq(asked.results, wanted.results, sizeof wanted.results);
    rig_close(&lanes);
    order_free(&asked);
}

START_TEST(pixels_on_the_device_come_down_only_for_the_cpu)
{
    order asked = order_of(1, 150, 100, false);
    const order wanted = on_the_cpu(asked);
    decoded frame = decode_upright(file_span(asked.files[0]), 1);
    asked.on_device = &frame.picture;
    rig lanes = rig_open(2, 64 * MIB, 0);
    lanes.controls->refuse_tasks = _i;
    ck_assert_int_eq(run(&lanes, &asked), STATUS_OK);
    ck_assert_int_eq(lanes.controls->downloads, _i);
    ck_assert_mem_eq(asked.results, wanted.results, sizeof wanted.results);
    rig_close(&lanes);
    order_free(&asked);
    free(frame.picture.pixels);
}

START_TEST(only_a_lone_job_runs_on_its_submitters_thread)
{
    order first = order_of(1, 64, 64, false);
    order second = order_of(1, 64, 64, false);
    rig lanes = rig_open(2, 64 * MIB, 0);
    mailbox *inbox = scheduler_open_mailbox(lanes.jobs);
    submit(&lanes, &first, inbox, START_AND_RUN);
    ck_assert(lanes.controls->urgent_runs == 1 && lanes.controls->tasks_run == 1);
    next_to_end(inbox, STATUS_OK);

    lanes.controls->hold = true;
    submit(&lanes, &first, inbox, START_HERE);
    WAIT_UNTIL(lanes.controls->held == 1);
    submit(&lanes, &second, inbox, START_AND_RUN);
    WAIT_UNTIL(lanes.controls->held == 2);
    lanes.controls->hold = false;
    next_to_end(inbox, STATUS_OK);
    next_to_end(inbox, STATUS_OK);
    ck_assert_int_eq(lanes.controls->urgent_runs, 2); /* a lane spun for the first of those */
    rig_close(&lanes);
    order_free(&first);
    order_free(&second);
}

SUITE(scheduler)
{
    TCase *cases = suite_case(suite, "paths");
    tcase_add_loop_test(cases, every_path_gives_the_same_result, 0, 16);
    tcase_add_loop_test(cases, a_bad_image_costs_the_others_nothing, 0, 2);
    tcase_add_loop_test(cases, a_free_lane_takes_what_waits_up_to_the_cap_and_what_fits, 0, 3);
    tcase_add_loop_test(cases, a_lane_takes_more_than_32_only_as_its_share, 0, 2);
    tcase_add_loop_test(cases, a_tight_budget_makes_tasks_wait_or_fail_but_never_hang, 0, 3);
    tcase_add_loop_test(cases, a_job_is_posted_once_however_its_abort_races_its_end, 0, 3);
    tcase_add_test(cases, after_a_fault_every_job_is_unavailable);
    tcase_add_test(cases, a_small_job_takes_turns_with_a_large_one);
    tcase_add_test(cases, jobs_finish_in_the_order_in_which_they_came);
    tcase_add_test(cases, an_aborted_job_leaves_the_queue_at_once);
    tcase_add_test(cases, a_job_may_plan_wave_after_wave);
    tcase_add_test(cases, only_a_lone_job_runs_on_its_submitters_thread);
    tcase_add_loop_test(cases, files_from_outside_the_budget_reach_a_lane_in_pinned_memory, 0, 2);
    tcase_add_loop_test(cases, pixels_on_the_device_come_down_only_for_the_cpu, 0, 2);
}
