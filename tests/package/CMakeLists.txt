# The tests build these outside the checkout. They are targets here so that the linter and editors know their flags.
set(hosts ${PROJECT_SOURCE_DIR}/examples/embed)
add_library(shoal_hosts OBJECT EXCLUDE_FROM_ALL study.cpp ${hosts}/host.cpp ${hosts}/policy/host.cpp)
target_link_libraries(shoal_hosts PRIVATE shoal::shoal shoal::learn)
