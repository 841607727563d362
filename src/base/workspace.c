/* A few slots, searched for the best fit. A miss frees the blocks that a growing job has
 * outgrown, so the cache adds little to a job's peak. */
#include "base/workspace.h"

#include "base/context.h"
#include "base/memory.h"

/* A larger block is kept only until the kernel has another use for its pages. */
#define LARGEST_HELD ((size_t)32 << 20)

yoke_status yoke_workspace_take(yoke_context *context, double bytes, const char *what,
                                yoke_workspace *out) {
    yoke_workspace *best = NULL;
    yoke_workspace *slots = context->workspaces.slots;
    for (yoke_workspace *slot = slots; slot < slots + YOKE_WORKSPACE_SLOTS; slot++)
        if (slot->data && (double)slot->bytes >= bytes &&
            (double)slot->bytes <= 4 * bytes + 65536 && (!best || slot->bytes < best->bytes))
            best = slot;
    if (best) {
        *out = *best;
        *best = (yoke_workspace){0};
        return YOKE_OK;
    }
    yoke_workspace_cache_clear(&context->workspaces);
    *out = (yoke_workspace){0};
    YOKE_TRY(yoke_allocate(context, bytes, what, &out->data));
    out->bytes = (size_t)bytes;
    return YOKE_OK;
}

void yoke_workspace_return(yoke_context *context, yoke_workspace *workspace) {
    if (!workspace->data)
        return;
    yoke_workspace *empty = NULL;
    yoke_workspace *slots = context->workspaces.slots;
    for (yoke_workspace *slot = slots; slot < slots + YOKE_WORKSPACE_SLOTS && !empty; slot++)
        if (!slot->data)
            empty = slot;
            /* Sanitizers find overruns and stale reads only in blocks that are fresh and exact. */
#ifdef YOKE_SANITIZED
    empty = NULL;
#endif
    if (empty && workspace->bytes > LARGEST_HELD)
        yoke_memory_discard(workspace->data);
    if (empty)
        *empty = *workspace;
    else
        yoke_free(workspace->data);
    *workspace = (yoke_workspace){0};
}

void yoke_workspace_cache_clear(yoke_workspace_cache *cache) {
    for (int slot = 0; slot < YOKE_WORKSPACE_SLOTS; slot++) {
        yoke_free(cache->slots[slot].data);
        cache->slots[slot] = (yoke_workspace){0};
    }
}
