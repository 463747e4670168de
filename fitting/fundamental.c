/* Fundamental matrices: from seven points, and refined on many. */
#include "fitting/epipolar.h"
#include "fitting/polynomial.h"

enum {
    SAMPLE_SIZE = 7,
    RANK_STEPS = 5
};

/* The blends of two matrices that have rank 2. */
static int singular_blends(mat3 lead, mat3 rest, mat3 models[MAX_SAMPLE_MODELS])
{
    const polynomial determinant = {3,
                                    {mat3_determinant(rest), mat3_dot(mat3_cofactors(rest), lead),
                                     mat3_dot(mat3_cofactors(lead), rest), mat3_determinant(lead)}};
    if (fabs(determinant.terms[3]) < 1e-9) {
        models[0] = lead;
        return 1;
    }
    double roots[3];
    const int count = polynomial_roots(&determinant, roots);
    for (int i = 0; i < count; i++)
        models[i] = mat3_blend(roots[i], lead, rest);
    return count;
}

/* A flat scene or a still camera leaves more than two solutions, and any of them fits. */
static int solve_sample(const model_family *self, pair_list sample, mat3 models[MAX_SAMPLE_MODELS])
{
    (void)self;
    const conditioning frames = conditioning_for(sample);
    double rows[SAMPLE_SIZE][UNKNOWNS];
    for (int i = 0; i < SAMPLE_SIZE; i++)
        write_epipolar_equation(conditioned_pair(&frames, &sample.pairs[i]), rows[i]);
    mat3 basis[UNKNOWNS];
    exact_null_space(rows, SAMPLE_SIZE, basis);
    const int count = singular_blends(basis[0], basis[1], models);
    for (int i = 0; i < count; i++)
        models[i] = epipolar_in_pixels(&frames, models[i]);
    return count;
}

/* Newton's method on the determinant, whose gradient is the matrix of cofactors. */
static mat3 with_rank_two(mat3 model)
{
    for (int i = 0; i < RANK_STEPS; i++) {
        const mat3 gradient = mat3_cofactors(model);
        model =
            mat3_blend(-mat3_determinant(model) / mat3_dot(gradient, gradient), gradient, model);
    }
    return model;
}

static mat3 refit(const model_family *self, pair_list list, const mat3 *model, double threshold)
{
    (void)self;
    const conditioning frames = conditioning_for(list);
    const mat3 start = mat3_unit(epipolar_conditioned(&frames, *model));
    normal_equations system = epipolar_equations(list, &frames, start, threshold);
    normal_equations_forbid(&system, start);
    normal_equations_forbid(&system, mat3_cofactors(start));
    normal_equations_factor(&system, UNKNOWNS);
    return epipolar_in_pixels(&frames, with_rank_two(normal_equations_stepped(&system, start)));
}

const model_family fundamental_family = {.sample_size = SAMPLE_SIZE,
                                         .sample_models = 3,
                                         .least_samples = 300,
                                         .patience = 500,
                                         .maps_to_lines = true,
                                         .solve_sample = solve_sample,
                                         .refit = refit};
