#include "server/routes.h"

const char *route_label(int route)
{
    static const char *const own[] = {"/healthz", "/readyz", "/v1/info",  "/v1/options",
                                      "/metrics", "page",    "preflight", "unknown"};
    return route_makes_jobs(route) ? call_path((call_kind)route) : own[route - ROUTE_HEALTH];
}

int route_find(const char *path)
{
    for (int route = 0; route < ROUTE_PAGE; route++)
        if (!strcmp(path, route_label(route))) return route;
    embedded_file page;
    return embedded_file_find(path, &page) ? ROUTE_PAGE : ROUTE_UNKNOWN;
}
