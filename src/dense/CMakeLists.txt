target_sources(yoke_objects PRIVATE
               batch.c bulk.c charge.c columns.c condition.c elimination.c engine.c equilibrate.c factors.c gmres.c
               hermitian.c hpl.c hpl_matrix.c hpl_plan.c hpl_probe.c jobs.c load.c multiply.c names.c operator.c
               ownership.c pivots.c plan.c refine.c scaling.c schedule.c small.c solve.c steps.c
               substitute.c thin.c triangle.c)
add_subdirectory(device)
add_subdirectory(direct)
add_subdirectory(kernels)
add_subdirectory(stack)
