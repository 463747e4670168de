/* The numbers and matrices that calibrations are made of. Failures go where scope_fail() puts
 * them. A `value` may be NULL, as after a failure, and then nothing is read. */
#pragma once

#include "calibration/camera_model.h"
#include "calibration/scope.h"

/* Reads finite numbers in row order: one alone, a list, a list of rows, or `rows`, `cols` and
 * `data`. Semicolons may end rows, and blanks may stand for all commas. Returns how many there are,
 * or 0 on failure. Stores the first `capacity`. */
int field_list(const scope *from, const tree_node *value, double *numbers, int capacity);

/* Exactly `count` numbers; `meaning` says in a message what they are. */
void field_numbers(const scope *from, const tree_node *value, double *numbers, int count,
                   const char *meaning);

double field_number(const scope *from, const tree_node *value, double otherwise);

/* A 3x3 camera matrix. */
pinhole field_sensor(const scope *from, const tree_node *value);

/* An unturned output, from a 3x4 or 3x3 projection matrix. */
output_camera field_projection(const scope *from, const tree_node *value);

/* A 3x3 matrix or a Rodrigues vector. */
mat3 field_rotation(const scope *from, const tree_node *value);

/* A rotation and a shift, under a key each. */
pose field_motion(const scope *from, const char *rotation_names, const char *shift_names);

/* A 4x4 rigid transform, or its upper three rows. */
pose field_pose(const scope *from, const tree_node *value);
