# Hosts that use an installed Shoal. This is a project of its own:
#
#     cmake -S examples/embed -B hosts -DCMAKE_PREFIX_PATH=WHERE_SHOAL_IS
#     cmake --build hosts && ctest --test-dir hosts
cmake_minimum_required(VERSION 3.22)
project(shoal_hosts LANGUAGES C CXX)

find_package(shoal REQUIRED)
enable_testing()
set(distances "^device 0: 0\ndevice 1: 2.5\ndevice 2: 5\n$")

add_executable(cpp_host host.cpp)
target_link_libraries(cpp_host PRIVATE shoal::shoal)
add_test(NAME cpp COMMAND cpp_host)
set_tests_properties(cpp PROPERTIES PASS_REGULAR_EXPRESSION "${distances}")

add_executable(c_host host.c)
target_link_libraries(c_host PRIVATE shoal::c)
add_test(NAME c COMMAND c_host)
set_tests_properties(c PROPERTIES PASS_REGULAR_EXPRESSION "${distances}")

add_executable(policy_host policy/host.cpp)
target_link_libraries(policy_host PRIVATE shoal::shoal)
add_test(NAME policy COMMAND policy_host WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/policy)

find_package(Python3 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME python COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/host.py $<TARGET_FILE:shoal::c>)
  set_tests_properties(python PROPERTIES PASS_REGULAR_EXPRESSION "${distances}")
endif()
