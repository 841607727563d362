/* Models of vector instructions. A vector is passed by its address, and the first gets the result.
 */
#ifndef YOKE_TESTS_MODELS_VECTORS_H
#define YOKE_TESTS_MODELS_VECTORS_H

#include <stdint.h>

enum { MODEL_EQUAL = 0x00, MODEL_GREATER = 0x1e };

/* AVX-512 */
void model_fmadd_ps(void *sum, const void *a, const void *b);
void model_fmadd_pd(void *sum, const void *a, const void *b);
unsigned model_compare_pd(const void *a, const void *b, int predicate);
void model_blend_pd(void *no, const void *yes, unsigned mask);
void model_sqrt_ps(void *values);
void model_max_epi32(void *a, const void *b);
void model_max_epi64(void *a, const void *b);
void model_permute(void *out, const void *indices, const void *values, int size);
void model_masked_load(void *out, unsigned mask, const void *address, int size);
float model_reduce_add_ps(void *values);
double model_reduce_add_pd(void *values);
int32_t model_reduce_max_epi32(const void *values);
int64_t model_reduce_max_epi64(const void *values);
void model_pmaddwd(void *a, const void *b);
void model_pmaddubsw(void *a, const void *b);
void model_paddw(void *a, const void *b);
void model_cvtps2ph(void *halves, const void *values, int rounding);

/* Dot products. A count of eight lanes stands for AVX-VNNI's form. */
void model_pdpwssd(void *sum, const void *a, const void *b, int count);
void model_pdpbusd(void *sum, const void *a, const void *b, int count);
void model_dpbf16ps(void *sum, const void *a, const void *b);

#endif
