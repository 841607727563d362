/* A model of AMX, after the pseudocode and the exceptions in Intel's manual. Each thread has its
 * own tiles. */
#ifndef YOKE_TESTS_MODELS_TILES_H
#define YOKE_TESTS_MODELS_TILES_H

#include <stdint.h>

typedef enum { MODEL_I8, MODEL_BF16, MODEL_FP16 } model_format;

void model_ldtilecfg(const void *configuration);
void model_sttilecfg(void *configuration);
void model_tilerelease(void);
void model_tilezero(int tile);
void model_tileloadd(int tile, const void *address, int64_t stride);
void model_tilestored(int tile, void *address, int64_t stride);
/* tdpbssd, tdpbf16ps and tdpfp16ps */
void model_tile_dot(model_format format, int sum, int x, int y);

#endif
