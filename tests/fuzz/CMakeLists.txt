# The targets serve twice: libFuzzer drives them in `./dev fuzz`, and a test replays their inputs in every other build.
add_library(fuzz_targets OBJECT targets/devices.cpp targets/files.cpp targets/targets.cpp)
target_include_directories(fuzz_targets PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(fuzz_targets PUBLIC shoal_sim shoal_policy)

if(SHOAL_SANITIZE MATCHES "fuzzer")
  add_executable(shoal_fuzz targets/main.cpp)
  target_link_libraries(shoal_fuzz PRIVATE fuzz_targets)
  target_link_options(shoal_fuzz PRIVATE -fsanitize=fuzzer)
else()
  target_compile_options(fuzz_targets PRIVATE -O0)
  shoal_tests(fuzz fuzz_targets)
endif()
