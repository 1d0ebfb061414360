shoal_tests(lang shoal_sim)
