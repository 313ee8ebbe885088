/* What the library asks of the translator behind --sim. Programs keep these numbers. */
#ifndef REGION_SIMULATOR_REQUEST_H
#define REGION_SIMULATOR_REQUEST_H

/* The top two bytes name the tool: "TY". */
enum simulator_request {
    SIMULATOR_WANTS_REGIONS = 0x54590000,
    /* Takes the name, the route, and the marker's stack frame or 0. Answers with a lasting name. */
    SIMULATOR_BEGIN,
    SIMULATOR_END, /* takes the same */
};

/* The two ways into the library, which differ in cost. */
enum simulator_route {
    SIMULATOR_BY_SITE,
    SIMULATOR_BY_NAME,
    SIMULATOR_ROUTE_COUNT
};

/* Regions of these names hold only markers. They show the tool what markers cost. */
#define SIMULATOR_EMPTY_REGION "\001empty"
#define SIMULATOR_OUTER_REGION "\001outer"

#endif
