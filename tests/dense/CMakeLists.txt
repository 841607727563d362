find_package(LAPACK REQUIRED)
add_library(test_dense_support STATIC support/fixture.c support/matrices.c)
target_link_libraries(test_dense_support PUBLIC test_support)
add_library(test_dense_reference STATIC support/reference.c)
target_link_libraries(test_dense_reference PUBLIC test_dense_support LAPACK::LAPACK)

foreach(name accuracy collection condition failures hpl layouts precisions reuse scaling singular
             symmetric)
    yoke_add_test(dense ${name} LIBRARIES test_dense_reference)
    set_tests_properties(dense.${name} PROPERTIES ENVIRONMENT OPENBLAS_NUM_THREADS=1)
endforeach()

# Without LAPACK, whose own threads ThreadSanitizer cannot follow.
yoke_add_test(dense threads LIBRARIES test_dense_support LABELS threads)

yoke_add_test(dense kernels)
yoke_add_test(dense factors LABELS threads)
