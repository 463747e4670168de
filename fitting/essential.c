#include "fitting/essential.h"

enum {
    SAMPLE_SIZE = 5,
    FREEDOMS = 5, /* three of the rotation, and two of the translation's direction */
    MOTIONS = 4,
    CLEAR_LEAD = 32 /* pairs by which one of those must lead for the rest not to matter */
};

/* In pixels. A looser inlier threshold does not make the corners any noisier. */
static const double MAX_NOISE = 3;

/* Horn's closed form: E = [t]x R gives R = cofactors(E) - [t]x E. The others reverse t, E or both.
 */
static void decompose(mat3 essential, motion motions[MOTIONS])
{
    const mat3 scaled = mat3_scale(mat3_unit(essential), M_SQRT2);
    const mat3 cofactors = mat3_cofactors(scaled);
    const vec3 translation = vec3_unit(longest_row(mat3_transpose(cofactors)));
    const mat3 crossed = mat3_multiply(mat3_crossing(translation), scaled);
    for (int i = 0; i < MOTIONS; i++)
        motions[i] = (motion){mat3_blend(i < 2 ? -1 : 1, crossed, cofactors),
                              vec3_scale(translation, i % 2 ? -1 : 1)};
}

/* The solver's matrices are essential only to a few digits, and so are their rotations. */
static motion straightened(motion moved)
{
    const vec3 x = vec3_unit(mat3_row(moved.rotation, 0));
    const vec3 z = vec3_unit(vec3_cross(x, mat3_row(moved.rotation, 1)));
    return (motion){mat3_from_rows(x, vec3_cross(z, x), z), moved.translation};
}

bool lies_behind(const model_family *family, const motion *moved, const point_pair *pair)
{
    const vec3 a = mat3_apply(moved->rotation, map_point(&family->to_rays.a, pair->a));
    const vec3 b = map_point(&family->to_rays.b, pair->b);
    const vec3 normal = vec3_cross(a, b);
    const double along = vec3_dot(a, b), least = family->noise_angle * along;
    if (along > 0 && vec3_dot(normal, normal) < least * least) return false;
    /* These have the signs of the depths in depth_b * b = depth_a * a + translation. */
    return !(vec3_dot(normal, vec3_cross(b, moved->translation)) > 0 &&
             vec3_dot(normal, vec3_cross(a, moved->translation)) > 0);
}

static bool sample_can_be_seen(const model_family *self, pair_list sample, mat3 essential)
{
    motion motions[MOTIONS];
    decompose(essential, motions);
    for (int i = 0; i < MOTIONS; i++) {
        int seen = 0;
        while (seen < sample.count && !lies_behind(self, &motions[i], &sample.pairs[seen]))
            seen++;
        if (seen == sample.count) return true;
    }
    return false;
}

static int solve_sample(const model_family *self, pair_list sample, mat3 models[MAX_SAMPLE_MODELS])
{
    point_pair rays[SAMPLE_SIZE];
    for (int i = 0; i < SAMPLE_SIZE; i++)
        rays[i] = conditioned_pair(&self->to_rays, &sample.pairs[i]);
    const int found = five_point_solutions(rays, models);
    int count = 0;
    for (int i = 0; i < found; i++)
        if (sample_can_be_seen(self, sample, models[i]))
            models[count++] = epipolar_in_pixels(&self->to_rays, models[i]);
    return count;
}

motion motion_of(const model_family *family, pair_list list, const mat3 *model, double threshold)
{
    motion motions[MOTIONS];
    decompose(epipolar_conditioned(&family->to_rays, *model), motions);
    int behind[MOTIONS] = {0}, best = 0;
    for (int i = 0; i < list.count; i++) {
        if (!is_inlier(family, model, &list.pairs[i], threshold)) continue;
        for (int k = 0; k < MOTIONS; k++)
            behind[k] += lies_behind(family, &motions[k], &list.pairs[i]);
        int beaten = 0;
        best = 0;
        for (int k = 1; k < MOTIONS; k++)
            if (behind[k] < behind[best]) best = k;
        for (int k = 0; k < MOTIONS; k++)
            beaten += behind[k] >= behind[best] + CLEAR_LEAD;
        if (beaten == MOTIONS - 1) break;
    }
    return straightened(motions[best]);
}

mat3 small_rotation(vec3 axis)
{
    const mat3 turn = mat3_crossing(axis);
    return mat3_blend(4 / (4 + vec3_dot(axis, axis)),
                      mat3_blend(0.5, mat3_multiply(turn, turn), turn), mat3_identity());
}

/* The unknowns are turns about b's three axes, and shifts of the translation along `sideways`. */
static normal_equations linearise(const model_family *self, pair_list list, const motion *moved,
                                  double threshold, vec3 sideways[2])
{
    sideways[0] = perpendicular(moved->translation);
    sideways[1] = vec3_cross(moved->translation, sideways[0]);
    mat3 directions[FREEDOMS];
    for (int i = 0; i < 3; i++) {
        const mat3 turn = mat3_crossing(mat3_row(mat3_identity(), i));
        directions[i] =
            essential_matrix(&(motion){mat3_multiply(turn, moved->rotation), moved->translation});
    }
    for (int i = 0; i < 2; i++)
        directions[3 + i] = essential_matrix(&(motion){moved->rotation, sideways[i]});
    const normal_equations entries =
        epipolar_equations(list, &self->to_rays, essential_matrix(moved), threshold);
    normal_equations system = normal_equations_along(&entries, directions, FREEDOMS);
    normal_equations_factor(&system, FREEDOMS);
    return system;
}

static mat3 refit(const model_family *self, pair_list list, const mat3 *model, double threshold)
{
    motion motions[MOTIONS];
    decompose(epipolar_conditioned(&self->to_rays, *model), motions);
    const motion start = straightened(motions[0]);
    vec3 sideways[2];
    const normal_equations system = linearise(self, list, &start, threshold, sideways);
    double step[UNKNOWNS];
    normal_equations_solve(&system, FREEDOMS, step);
    const vec3 shift = vec3_add(vec3_scale(sideways[0], step[3]), vec3_scale(sideways[1], step[4]));
    const motion next = {
        mat3_multiply(small_rotation((vec3){step[0], step[1], step[2]}), start.rotation),
        vec3_unit(vec3_add(start.translation, shift))};
    return motion_model(self, &next);
}

double motion_uncertainty(const model_family *family, pair_list list, const motion *moved,
                          double threshold)
{
    vec3 sideways[2];
    const normal_equations system = linearise(family, list, moved, threshold, sideways);
    double variance = 0;
    for (int i = 0; i < FREEDOMS; i++) {
        double row[UNKNOWNS] = {0};
        row[i] = 1;
        variance += normal_equations_variance(&system, FREEDOMS, row);
    }
    return sqrt(variance);
}

model_family essential_family(mat3 camera_a, mat3 camera_b, double threshold)
{
    const double focal_length = fmin(fabs(camera_a.at[0][0]), fabs(camera_b.at[0][0]));
    return (model_family){.sample_size = SAMPLE_SIZE,
                          .sample_models = MAX_SAMPLE_MODELS,
                          .least_samples = 64,
                          .patience = 128,
                          .maps_to_lines = true,
                          .solve_sample = solve_sample,
                          .refit = refit,
                          .to_rays = {mat3_inverse(camera_a), mat3_inverse(camera_b)},
                          .noise_angle = fmin(threshold, MAX_NOISE) / focal_length};
}
