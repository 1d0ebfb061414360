find_package(Threads REQUIRED)
shoal_tests(threads shoal::shoal Threads::Threads)
