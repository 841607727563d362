/* Keeping the copies of an array consistent. These need the lock, and return false if memory is
 * short; the directory then stays sound, and no data is lost.
 *
 * The graph keeps a job's ranges free of other writers from when it is ready. That leaves the moves
 * that evict: a job waits for all that touch what it writes. */
#ifndef YOKE_RUNTIME_DISPATCH_COHERENCE_H
#define YOKE_RUNTIME_DISPATCH_COHERENCE_H

#include "runtime/dispatch/state.h"

/* Plan the moves that make a range valid in a block, which is pinned. */
bool yoke_coherence_fetch(yoke_block *block, int64_t begin, int64_t end,
                          const yoke_urgency *urgency);

/* Plan moves to the host of all that only this block holds. They pin it. */
bool yoke_coherence_write_back(yoke_block *block, const yoke_urgency *urgency);

/* A move that an admitted job must wait for, which will touch its station when it ends, or NULL. If
 * it can be followed at now_ns, following it is enough. */
yoke_move *yoke_coherence_blocker(const yoke_work *work, int64_t now_ns);

/* Make the blocks of these uses the only valid ones for what they write. *overwrites is set if one
 * of them was not valid, so that the old contents are gone. */
bool yoke_coherence_claim(const yoke_use *uses, int count, bool *overwrites);

/* Make one block the only valid one for the whole array, and free the rest. None may be in use. */
void yoke_coherence_reset(yoke_block *block);

/* Destroy a directory, with its blocks. One that never left the host needs no lock. */
void yoke_coherence_forget(yoke_directory *directory);

#endif
