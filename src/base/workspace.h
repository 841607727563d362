/* Scratch memory that a context keeps between calls, because fresh pages can cost a job more
 * than its arithmetic does. Only the context's own thread takes and returns workspaces. */
#ifndef YOKE_BASE_WORKSPACE_H
#define YOKE_BASE_WORKSPACE_H

#include <yoke/context.h>

#define YOKE_WORKSPACE_SLOTS 6

typedef struct {
    void *data;
    size_t bytes;
} yoke_workspace;

typedef struct {
    yoke_workspace slots[YOKE_WORKSPACE_SLOTS];
} yoke_workspace_cache;

/* As yoke_allocate(). The contents are arbitrary. On failure out->data is NULL. */
yoke_status yoke_workspace_take(yoke_context *context, double bytes, const char *what,
                                yoke_workspace *out);

/* Cache or free the workspace, and zero the struct. Accepts a zeroed one. */
void yoke_workspace_return(yoke_context *context, yoke_workspace *workspace);

void yoke_workspace_cache_clear(yoke_workspace_cache *cache);

#endif
