shoal_tests(learn shoal::learn)
