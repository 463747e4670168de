/* The routes that make no job: probes, /v1/info, /v1/options, /metrics and embedded files. */
#pragma once

#include "server/connection.h"

enum MHD_Result pages_respond(connection *self);
