target_sources(yoke_objects PRIVATE columns.c overlap.c plan.c stack.c)
