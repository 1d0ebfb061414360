find_package(doctest REQUIRED)
add_library(shoal_test_main OBJECT main.cpp)
target_link_libraries(shoal_test_main PUBLIC doctest::doctest)
target_compile_options(shoal_test_main PRIVATE -O0)

# The calling folder's doctest cases as the program NAME_tests, linked with the libraries given.
function(shoal_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name}_tests PRIVATE shoal_test_main fmt::fmt ${ARGN})
  target_compile_definitions(${name}_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
  # Test code runs once, so optimising it costs more than it saves.
  target_compile_options(${name}_tests PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS folders)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
