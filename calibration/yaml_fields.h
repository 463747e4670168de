/* The values that YAML calibrations are made of. Failures go where yaml_fail() puts them. */
#pragma once

#include "calibration/camera_model.h"
#include "calibration/yaml_reader.h"

/* Exactly `count` numbers; `meaning` says in a message what they are. */
void field_numbers(const yaml_mapping *from, const char *key, double *numbers, int count,
                   const char *meaning);

/* A 3x3 camera matrix. */
pinhole field_sensor(const yaml_mapping *from, const char *key);

/* The kind and terms of `lens`, from `distortion_model` and the coefficients under `key`. */
void field_distortion(const yaml_mapping *from, const char *key, lens_model *lens);

/* A 3x3 matrix or a Rodrigues vector. */
mat3 field_rotation(const yaml_mapping *from, const char *key);

/* A rotation and a shift, under a key each. */
pose field_motion(const yaml_mapping *from, const char *rotation_key, const char *shift_key);

/* A 4x4 rigid transform. */
pose field_pose(const yaml_mapping *from, const char *key);

/* The sensor and offset of `output`, from a 3x4 or 3x3 projection matrix. */
void field_projection(const yaml_mapping *from, const char *key, output_camera *output);

/* A width and a height under one key. */
void field_sides(const yaml_mapping *from, const char *key, int *width, int *height);

/* The size of `found`, if the file gives it in any of the usual ways. */
void field_size(const yaml_mapping *from, camera *found);
