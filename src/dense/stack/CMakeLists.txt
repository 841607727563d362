target_sources(yoke_objects PRIVATE overlap.c plan.c stack.c)
