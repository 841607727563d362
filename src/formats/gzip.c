#include "formats/gzip.h"

#include <stdlib.h>

#define GZIP_WINDOW (MAX_WBITS + 16)
#define MEMORY_LEVEL 8
#define GZIP_FRAME_BYTES 18

/* zlib allocates through these, so that tests can make it fail. */
static void *allocate(void *user, unsigned count, unsigned size) {
    (void)user;
    return malloc((size_t)count * size);
}

static void release(void *user, void *block) {
    (void)user;
    free(block);
}

bool yoke_gzip_start_inflating(z_stream *stream) {
    stream->zalloc = allocate;
    stream->zfree = release;
    return inflateInit2(stream, GZIP_WINDOW) == Z_OK;
}

size_t yoke_gzip_bound(size_t size) {
    return compressBound(size) + GZIP_FRAME_BYTES;
}

size_t yoke_gzip_compress(const void *bytes, size_t size, void *out) {
    z_stream stream = {.next_in = bytes,
                       .avail_in = (unsigned)size,
                       .next_out = out,
                       .avail_out = (unsigned)yoke_gzip_bound(size),
                       .zalloc = allocate,
                       .zfree = release};
    /* Digits hold few long repeats, so a harder search gains little. */
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return 0;
    size_t written = deflate(&stream, Z_FINISH) == Z_STREAM_END ? stream.total_out : 0;
    deflateEnd(&stream);
    return written;
}
