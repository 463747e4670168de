/* The commands that run a server and ask after one. Each returns its exit status. */
#pragma once

#include "server/settings.h"

enum {
    EXIT_USAGE = 2
};

/* Serves until SIGTERM or SIGINT, or a fault of the device. Call it before starting any thread. */
int command_serve(const settings *given, backend_opener *open_device);

/* Asks the server that `given` describes whether it is ready. */
int command_health(const settings *given);
