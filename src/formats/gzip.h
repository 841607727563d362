/* The gzip format, through zlib. */
#ifndef YOKE_FORMATS_GZIP_H
#define YOKE_FORMATS_GZIP_H

#include <stdbool.h>
#include <stddef.h>

#define ZLIB_CONST
#include <zlib.h>

/* Prepare a stream for inflate(). False if memory is short. */
bool yoke_gzip_start_inflating(z_stream *stream);

/* The room that yoke_gzip_compress() needs. */
size_t yoke_gzip_bound(size_t size);

/* Compress less than 2 GB into one gzip member and return its size, or 0 if memory is short.
 * Members joined end to end are a gzip file. */
size_t yoke_gzip_compress(const void *bytes, size_t size, void *out);

#endif
