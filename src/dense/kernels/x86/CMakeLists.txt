set(avx2 -mavx2 -mfma -DYOKE_VECTOR_AVX2)
set(avx512 -mfma -mavx512f -mavx512bw -mavx512dq -mavx512vl -DYOKE_VECTOR_AVX512)
set(every_precision fp64 fp32 fp16 bf16 x86/int16_pairs x86/int8_pairs)

yoke_add_kernels(avx2 FLAGS ${avx2} SOURCES ${every_precision})
yoke_add_kernels(avx512 FLAGS ${avx512} SOURCES ${every_precision})
yoke_add_kernels(avx512_vnni FLAGS ${avx512} -mavx512vnni SOURCES x86/int16_vnni x86/int8_vnni)
yoke_add_kernels(avx512_bf16 FLAGS ${avx512} -mavx512bf16 SOURCES x86/bf16_pairs)
