find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
add_executable(shoal ${sources})
shoal_unite(shoal ${sources})
set_target_properties(shoal PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(shoal PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(shoal PRIVATE shoal::sim shoal::learn shoal::policy CLI11::CLI11 fmt::fmt)
shoal_embed(shoal shoal::cli::report::webFiles report/web/*.js report/web/*.css report/web/*.html)

# For `shoal repl`.
find_library(EDIT_LIBRARY edit REQUIRED)
target_link_libraries(shoal PRIVATE ${EDIT_LIBRARY})
shoal_embed(shoal shoal::cli::repl::bridgeFiles repl/*.agg)

# For `shoal node`. Asio is all headers.
find_package(Threads REQUIRED)
find_library(MOSQUITTO_LIBRARY mosquitto REQUIRED)
find_library(SODIUM_LIBRARY sodium REQUIRED)
target_link_libraries(shoal PRIVATE shoal::shoal Threads::Threads ${MOSQUITTO_LIBRARY} ${SODIUM_LIBRARY})

# The time goes in the libraries, so this folder is optimised only as far as that is quick to do.
if(SHOAL_SANITIZE OR SHOAL_COVERAGE)
  target_compile_options(shoal PRIVATE -O0)
else()
  target_compile_options(shoal PRIVATE $<$<CONFIG:Release>:-O1>)
endif()
# The command line is read once, so optimising its reader costs more than it saves.
set_source_files_properties(frame/dispatch.cpp PROPERTIES COMPILE_OPTIONS -O0
                            COMPILE_DEFINITIONS SHOAL_VERSION="${PROJECT_VERSION}")
