/* YAML as a JSON tree. It sets no limits, so it is only for the binary's own files. */
#pragma once

#include "core/image.h"

#include <jansson.h>

/* The first document, for json_decref(). NULL if it is not valid, or if there is no memory. */
json_t *yaml_to_json(span text);
