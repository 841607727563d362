target_sources(yoke_objects PRIVATE
               batch.c bulk.c columns.c condition.c elimination.c engine.c equilibrate.c factors.c gmres.c
               hpl.c hpl_matrix.c hpl_probe.c load.c multiply.c names.c operator.c pivots.c plan.c refine.c
               schedule.c small.c solve.c substitute.c thin.c triangle.c)
add_subdirectory(kernels)
