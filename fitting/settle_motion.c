/* An essential matrix can fit every match and still give the wrong motion. These are the cases. */
#include "fitting/essential.h"
#include "fitting/model_fit.h"
#include "fitting/ransac.h"

enum {
    REWEIGHTINGS = 5,
    RIVALS = 2,
    MAX_RIVAL_PAIRS = 24,
    MAX_GROWING_PAIRS = 128, /* enough to find where a rival leads, and to place a plane */
    AMPLE_INLIERS = 100      /* with so many, only a plane gives a rival */
};

static const double MIN_MOVING_SHARE = 0.1; /* of the inliers */
static const double MAX_UNCERTAINTY = 0.05; /* in radians, which is about 3 degrees */
static const double SAME_DIRECTION = 0.985; /* the cosine of 10 degrees */
static const double OTHER_DIRECTION = 0.94; /* and that of 20 */

typedef struct ray_pair {
    vec3 a, b;
} ray_pair;

static ray_pair rays_of(const model_family *family, const point_pair *pair)
{
    return (ray_pair){map_point(&family->to_rays.a, pair->a),
                      map_point(&family->to_rays.b, pair->b)};
}

static mat3 outer_product(vec3 a, vec3 b)
{
    return mat3_from_rows(vec3_scale(b, a.x), vec3_scale(b, a.y), vec3_scale(b, a.z));
}

/* Cauchy's, which still pulls from afar, so that the start need not be good. */
static double soft_weight(const model_family *family, double squared_angle)
{
    return 1 / (family->noise_angle * family->noise_angle + squared_angle);
}

/* Copies the inliers that both cameras can see, and returns how well they fit: 1 for each that is
 * perfect. */
static double gather_seen(const model_family *family, pair_list list, const motion *moved,
                          double threshold, pair_list *seen)
{
    const mat3 model = motion_model(family, moved);
    double support = 0;
    seen->count = 0;
    for (int i = 0; i < list.count; i++) {
        const double weight =
            robust_weight(squared_error(family, &model, &list.pairs[i]), threshold);
        if (weight == 0 || lies_behind(family, moved, &list.pairs[i])) continue;
        support += weight;
        seen->pairs[seen->count++] = list.pairs[i];
    }
    return support;
}

/* The plane n . x = 1, in a's frame, that most of the points lie near. */
static vec3 main_plane(const model_family *family, pair_list seen, const motion *moved)
{
    vec3 plane = {0};
    for (int round = 0; round < REWEIGHTINGS; round++) {
        mat3 sums = {0};
        vec3 pull = {0};
        for (int i = 0; i < seen.count; i++) {
            /* On the plane, b is parallel to R a + (n . a) t. */
            const ray_pair rays = rays_of(family, &seen.pairs[i]);
            const vec3 turned = vec3_cross(rays.b, mat3_apply(moved->rotation, rays.a));
            const vec3 shifted = vec3_cross(rays.b, moved->translation);
            const vec3 miss = vec3_add(turned, vec3_scale(shifted, vec3_dot(plane, rays.a)));
            const double weight = round ? soft_weight(family, vec3_dot(miss, miss)) : 1;
            sums = mat3_blend(weight * vec3_dot(shifted, shifted), outer_product(rays.a, rays.a),
                              sums);
            pull = vec3_add(pull, vec3_scale(rays.a, -weight * vec3_dot(shifted, turned)));
        }
        plane = mat3_apply(mat3_inverse(sums), pull);
    }
    return plane;
}

/* The other motion that gives the plane's homography H = R + t n'. With m = R' t + n / 2,
 * H' H = I + n m' + m n', in which n and m can swap. So m is the other plane's normal, and H acts
 * as the other rotation on all that is at right angles to m. */
static motion twin_motion(const motion *moved, vec3 plane)
{
    const mat3 homography =
        mat3_blend(1, outer_product(moved->translation, plane), moved->rotation);
    const vec3 normal = vec3_unit(vec3_add(
        mat3_apply(mat3_transpose(moved->rotation), moved->translation), vec3_scale(plane, 0.5)));
    const vec3 u = perpendicular(normal), v = vec3_cross(normal, u);
    const vec3 new_u = mat3_apply(homography, u), new_v = mat3_apply(homography, v);
    const mat3 rotation =
        mat3_multiply(mat3_transpose(mat3_from_rows(new_u, new_v, vec3_cross(new_u, new_v))),
                      mat3_from_rows(u, v, normal));
    return (motion){rotation, vec3_unit(mat3_apply(mat3_blend(-1, rotation, homography), normal))};
}

static bool same_direction(const motion *first, const motion *second)
{
    return vec3_dot(first->translation, second->translation) > SAME_DIRECTION;
}

/* The best model through five of the inliers that goes another way than `moved`. */
static mat3 sampled_rival(const model_family *family, pair_list seen, const motion *moved,
                          double threshold)
{
    consensus best = {.cost = seen.count};
    for (int first = 0; first + family->sample_size <= min_int(seen.count, MAX_RIVAL_PAIRS);
         first++) {
        const pair_list sample = {seen.pairs + first, family->sample_size};
        mat3 models[MAX_SAMPLE_MODELS];
        const int count = family->solve_sample(family, sample, models);
        for (int i = 0; i < count; i++) {
            const motion other = motion_of(family, sample, &models[i], threshold);
            if (vec3_dot(other.translation, moved->translation) > OTHER_DIRECTION) continue;
            const consensus found = consensus_of(family, seen, models[i], 2 * threshold);
            if (found.cost < best.cost) best = found;
        }
    }
    return best.model;
}

static pair_list first_of(pair_list list)
{
    return (pair_list){list.pairs, min_int(list.count, MAX_GROWING_PAIRS)};
}

/* Leaves the best of `moved` and its rivals there. False if one that differs fits about as well. */
static bool outdo_rivals(const model_family *family, pair_list list, double threshold,
                         pair_list *seen, motion *moved)
{
    motion motions[1 + RIVALS] = {*moved};
    double supports[1 + RIVALS] = {gather_seen(family, list, moved, threshold, seen)};
    const motion twin = twin_motion(moved, main_plane(family, first_of(*seen), moved));
    mat3 starts[RIVALS] = {motion_model(family, &twin)};
    int rivals = 1;
    if (seen->count < AMPLE_INLIERS)
        starts[rivals++] = sampled_rival(family, *seen, moved, threshold);
    int best = 0;
    for (int i = 1; i <= rivals; i++) {
        mat3 model = consensus_regrown(family, first_of(list), starts[i - 1], threshold).model;
        if (list.count > MAX_GROWING_PAIRS)
            model = consensus_refitted(family, list, model, threshold).model;
        motions[i] = motion_of(family, list, &model, threshold);
        supports[i] = gather_seen(family, list, &motions[i], threshold, seen);
        if (supports[i] > supports[best]) best = i;
    }
    *moved = motions[best];
    /* Noise, and wrong matches that fit by chance, move the support by less than this. */
    const double margin = 2 + sqrt(supports[best]) / 2;
    for (int i = 0; i <= rivals; i++)
        if (supports[i] > supports[best] - margin && !same_direction(&motions[i], moved))
            return false;
    return true;
}

/* The rotation that best explains the pairs with no translation at all. */
static mat3 rotation_alone(const model_family *family, pair_list seen, mat3 rotation)
{
    for (int round = 0; round < REWEIGHTINGS; round++) {
        mat3 sums = {0};
        vec3 pull = {0};
        double total = 0;
        for (int i = 0; i < seen.count; i++) {
            const ray_pair rays = rays_of(family, &seen.pairs[i]);
            const vec3 a = mat3_apply(rotation, rays.a), miss = vec3_cross(a, rays.b);
            const double weight = soft_weight(family, vec3_dot(miss, miss));
            sums = mat3_blend(-weight, outer_product(a, rays.b), sums);
            total += weight * vec3_dot(a, rays.b);
            pull = vec3_add(pull, vec3_scale(miss, weight));
        }
        const vec3 turn = mat3_apply(mat3_inverse(mat3_blend(total, mat3_identity(), sums)), pull);
        rotation = mat3_multiply(small_rotation(turn), rotation);
    }
    return rotation;
}

/* Only pairs that no rotation explains say where the camera went, so they must support the motion
 * by themselves. It overwrites `seen`. */
static bool shows_parallax(const model_family *family, pair_list list, const motion *moved,
                           double threshold, pair_list seen)
{
    const mat3 rotation = rotation_alone(family, seen, moved->rotation);
    const mat3 model = motion_model(family, moved);
    pair_list moving = {seen.pairs, 0};
    int inliers = 0;
    for (int i = 0; i < list.count; i++) {
        const point_pair *pair = &list.pairs[i];
        const ray_pair rays = rays_of(family, pair);
        const vec3 a = mat3_apply(rotation, rays.a);
        if (vec3_length(vec3_cross(a, rays.b)) < 2 * family->noise_angle * vec3_dot(a, rays.b))
            continue;
        moving.pairs[moving.count++] = *pair;
        inliers += is_inlier(family, &model, pair, threshold) && !lies_behind(family, moved, pair);
    }
    return inliers >= MIN_MOVING_SHARE * seen.count &&
           model_is_meaningful(family, moving, &model, threshold);
}

bool settle_motion(const model_family *family, pair_list list, const mat3 *model, double threshold,
                   point_pair *scratch, motion *out)
{
    pair_list seen = {scratch, 0};
    *out = motion_of(family, list, model, threshold);
    if (!outdo_rivals(family, list, threshold, &seen, out)) return false;
    gather_seen(family, list, out, threshold, &seen);
    return seen.count >= MIN_MODEL_INLIERS &&
           motion_uncertainty(family, seen, out, threshold) <= MAX_UNCERTAINTY &&
           shows_parallax(family, list, out, threshold, seen);
}
