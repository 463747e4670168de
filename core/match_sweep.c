#include "core/match_sweep.h"

#include "core/matrix.h"

/* Each column of the matrix is a line through the epipole, and the two that cross best give it. A
 * matrix of rank under 2 has none, and any other point then only makes the search slower. */
static vec3 epipole_of(const float matrix[9])
{
    const double typical_coordinate = 1024;
    vec3 lines[3];
    for (int i = 0; i < 3; i++)
        lines[i] = vec3_scale((vec3){matrix[i], matrix[3 + i], (double)matrix[6 + i] / SWEEP_DEPTH},
                              i < 2 ? typical_coordinate : 1);
    vec3 epipole = {0, 0, 1};
    double longest = 0;
    for (int i = 0; i < 3; i++) {
        const vec3 crossing = vec3_cross(lines[i], lines[(i + 1) % 3]);
        const double length = vec3_length(crossing);
        if (length > longest && isfinite(length)) {
            longest = length;
            epipole = vec3_unit(crossing);
        }
    }
    return epipole;
}

match_sweep sweep_for(const matching *rule)
{
    match_sweep sweep = {.gate = gate_of(rule)};
    if (sweep.gate.kind != GATE_LINE) return sweep;
    const vec3 epipole = epipole_of(rule->guide.matrix);
    const vec3 aside = fabs(epipole.x) < fabs(epipole.y) ? (vec3){1, 0, 0} : (vec3){0, 1, 0};
    const vec3 first = vec3_unit(vec3_cross(epipole, aside));
    const vec3 axes[3] = {first, vec3_cross(epipole, first), epipole};
    for (int i = 0; i < 3; i++) {
        sweep.axes[i][0] = (float)axes[i].x;
        sweep.axes[i][1] = (float)axes[i].y;
        sweep.axes[i][2] = (float)axes[i].z;
    }
    return sweep;
}
