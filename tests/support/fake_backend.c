#include "tests/support/fake_backend.h"

#include "codec/decode.h"
#include "cpu/cpu.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>

typedef struct fake {
    backend interface;
    span pinned;
} fake;

static fake_controls *controls;

static void require(bool condition)
{
    if (!condition) abort();
}

fake_controls *fake_backend_reset(void)
{
    if (!controls)
        controls =
            mmap(NULL, sizeof *controls, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(controls != MAP_FAILED);
    *controls = (fake_controls){0};
    return controls;
}

static bool decode(const fake *self, operation *loading)
{
    load_arguments *load = &loading->load;
    const span scan = load->jpeg->scan;
    const span file = load->file->file;
    if ((uintptr_t)scan.data - (uintptr_t)self->pinned.data >= self->pinned.size)
        controls->unpinned_scans++;
    require(!memcmp(scan.data, file.data + file.size - scan.size, scan.size));
    problem why;
    load->on_host = loading->result.picture;
    load->on_host.pixels = malloc(image_bytes(&load->on_host));
    return load->on_host.pixels && image_decode(load->file, &load->on_host, &why) == STATUS_OK;
}

static task_outcome compute(struct task *task)
{
    void *scratch = aligned_alloc(64, round_up(cpu_scratch_bytes(task) + 1, 64));
    if (!scratch) return TASK_NEEDS_CPU;
    cpu_run(task, scratch);
    free(scratch);
    controls->tasks_run++;
    return TASK_DONE;
}

/* Its device memory is the host's. */
static task_outcome run_task(const fake *self, struct task *task)
{
    task_outcome outcome = TASK_DONE;
    operation *end = task->operations + task->count;
    for (operation *one = task->operations; one < end && outcome == TASK_DONE; one++) {
        if (one->kind != OPERATION_LOAD) continue;
        if (one->load.is_on_device) one->load.on_host = one->load.given;
        if (one->load.jpeg && (controls->refuse_jpegs || !decode(self, one)))
            outcome = TASK_NEEDS_PIXELS;
    }
    if (outcome == TASK_DONE) outcome = controls->refuse_tasks ? TASK_NEEDS_CPU : compute(task);
    for (operation *one = task->operations; one < end; one++) {
        if (one->kind != OPERATION_LOAD) continue;
        if (one->load.jpeg) free(one->load.on_host.pixels);
        if (one->load.jpeg || one->load.is_on_device) one->load.on_host.pixels = NULL;
    }
    return outcome;
}

static int run(backend *self, int lane, struct task *const *tasks, int count, problem *why)
{
    require(lane >= 0 && lane < self->lane_count && count >= 1 && count <= MAX_BATCH_TASKS);
    if (controls->hold) {
        controls->held++;
        while (controls->hold)
            poll(NULL, 0, 1);
        controls->held--;
    }
    if (controls->fail) {
        problem_set(why, STATUS_UNAVAILABLE, "an illegal memory access");
        return 0;
    }
    if (controls->most_tasks) count = min_int(count, controls->most_tasks);
    for (int seen = 0; seen < count;)
        if (atomic_compare_exchange_weak(&controls->largest_batch, &seen, count)) break;
    for (int i = 0; i < count; i++)
        tasks[i]->outcome = run_task((fake *)self, tasks[i]);
    return count;
}

static int run_urgently(backend *self, int lane, struct task *task, problem *why)
{
    controls->urgent_runs++;
    return run(self, lane, &task, 1, why);
}

static status download(backend *self, const image *to, const image *from, problem *why)
{
    (void)self;
    (void)why;
    controls->downloads++;
    image_copy(to, from);
    return STATUS_OK;
}

static status pin(backend *self, void *memory, size_t bytes, problem *why)
{
    if (controls->refuse_pinning) return problem_set(why, STATUS_UNAVAILABLE, "cannot pin");
    ((fake *)self)->pinned = (span){memory, bytes};
    return STATUS_OK;
}

static void destroy(backend *self)
{
    free(self);
}

status fake_backend_open(const gpu_config *config, backend **out, problem *why)
{
    fake *self = malloc(sizeof *self);
    if (!self) return problem_set(why, STATUS_UNAVAILABLE, "no memory");
    *self = (fake){.interface = {.name = "fake",
                                 .device = "a fake device",
                                 .lane_count = config->lanes ? config->lanes : FAKE_LANES,
                                 .run = run,
                                 .run_urgently = run_urgently,
                                 .download = download,
                                 .pin = pin,
                                 .destroy = destroy}};
    *out = &self->interface;
    return STATUS_OK;
}
