yoke_add_test(base file)
