cmake_minimum_required(VERSION 3.22)
project(shoal VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "An embeddable interpreter for aggregate programs")

option(SHOAL_TOOLS "Build the simulator, the trainer and the shoal program" ${PROJECT_IS_TOP_LEVEL})
option(SHOAL_TESTS "Build the tests" ${SHOAL_TOOLS})
option(SHOAL_WERROR "Treat warnings as errors" OFF)
option(SHOAL_COVERAGE "Count which lines run" OFF)
set(SHOAL_UNITY folder CACHE STRING "What compiles as one unit: target, folder, or OFF for each file")
set(SHOAL_SANITIZE "" CACHE STRING "The sanitizers to build with, as for -fsanitize=")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

# Contraction would let the last bit of a result depend on the processor.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off
                    $<$<BOOL:${SHOAL_WERROR}>:-Werror>)

# Clang blames libstdc++ 12's own stable_sort for using something deprecated.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
if(SHOAL_UNITY AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # It takes every included source for a header.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
endif()

if(SHOAL_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -D_GLIBCXX_ASSERTIONS")
  if(SHOAL_SANITIZE STREQUAL "thread")
    # Its one test is short, so optimising would cost more than it saves.
    add_compile_options(-O0)
  endif()
  add_compile_options(-fsanitize=${SHOAL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SHOAL_SANITIZE})
elseif(SHOAL_COVERAGE)
  set(CMAKE_CXX_FLAGS_RELEASE "-Og")
  add_compile_options(--coverage)
  add_link_options(--coverage)
endif()

# Most of a file's compile time goes to the headers that its neighbours include too. So larger units are far quicker
# from nothing, though slower after a small edit. File-local names must differ within a target.
function(shoal_unite target)
  if(SHOAL_UNITY)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  endif()
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    if(SHOAL_UNITY STREQUAL "target")
      set(group all)
    endif()
    string(MAKE_C_IDENTIFIER ${group} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# One room of the architecture: a static library of the sources that match the patterns, with the calling folder's
# include/ as its public headers. Inner headers are included by their path from the root.
function(shoal_library name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_library(shoal_${name} STATIC ${sources})
  add_library(shoal::${name} ALIAS shoal_${name})
  shoal_unite(shoal_${name} ${sources})
  target_compile_features(shoal_${name} PUBLIC cxx_std_20)
  target_include_directories(shoal_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(shoal_${name} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  endif()
endfunction()

find_package(fmt REQUIRED)

add_subdirectory(vm)
add_subdirectory(learn/policy)
add_subdirectory(lang)
add_subdirectory(lang/api)

if(SHOAL_TOOLS)
  add_subdirectory(sim)
  add_subdirectory(learn)
  add_subdirectory(cli)
endif()

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(lang/api/package)
endif()

if(SHOAL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
