shoal_tests(sim shoal_sim)
