target_sources(yoke_objects PRIVATE context.c cpu.c file.c matrix.c memory.c quota.c workspace.c)
