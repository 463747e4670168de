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

/* A layout points only to its scan, but the tests' files hold no other start marker. */
static span whole_file(const jpeg_layout *layout)
{
    const uint8_t *start = layout->scan.data;
    while (start[0] != 0xFF || start[1] != 0xD8)
        start--;
    return (span){start, (size_t)(layout->scan.data - start) + layout->scan.size};
}

static bool decode(const fake *self, task_input *input)
{
    const span file = whole_file(input->jpeg);
    if ((uintptr_t)file.data - (uintptr_t)self->pinned.data >= self->pinned.size)
        controls->unpinned_scans++;
    const decode_settings settings = {.channels = 1,
                                      .upright = input->jpeg->orientation != 1,
                                      .max_pixels = {UINT64_MAX, "max_pixels"},
                                      .max_jpeg_scans = {1, "max_jpeg_scans"}};
    image_header header;
    problem why;
    input->source.stride = input->source.width;
    input->source.pixels = malloc(image_area(&input->source));
    return input->source.pixels && image_probe(file, &settings, &header, NULL, &why) == STATUS_OK &&
           image_decode(&header, &input->source, &why) == STATUS_OK;
}

static task_outcome compute(task *work)
{
    void *scratch = aligned_alloc(64, round_up(cpu_scratch_bytes(work) + 1, 64));
    if (!scratch) return TASK_NEEDS_CPU;
    cpu_run(work, scratch);
    free(scratch);
    controls->tasks_run++;
    return TASK_DONE;
}

static task_outcome run_task(const fake *self, task *work)
{
    task_outcome outcome = TASK_DONE;
    for (int i = 0; i < work->input_count && outcome == TASK_DONE; i++)
        if (work->inputs[i].jpeg && (controls->refuse_jpegs || !decode(self, &work->inputs[i])))
            outcome = TASK_NEEDS_PIXELS;
    if (outcome == TASK_DONE) outcome = controls->refuse_tasks ? TASK_NEEDS_CPU : compute(work);
    for (task_input *input = work->inputs; input < work->inputs + work->input_count; input++) {
        if (!input->jpeg) continue;
        free(input->source.pixels);
        input->source.pixels = NULL;
    }
    return outcome;
}

static int run(backend *self, int lane, task *const *tasks, int count, problem *why)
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
                                 .pin = pin,
                                 .destroy = destroy}};
    *out = &self->interface;
    return STATUS_OK;
}
