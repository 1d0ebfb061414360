add_executable(shoal_bench main.cpp measure.cpp workload.cpp basic_twins.cpp heavy_twins.cpp)
target_include_directories(shoal_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(shoal_bench PRIVATE shoal_sim shoal_policy fmt::fmt)
target_compile_definitions(shoal_bench PRIVATE SHOAL_ROOT="${PROJECT_SOURCE_DIR}")
# The hand-written side gets every advantage, even instructions that Shoal's portable build cannot use.
set_source_files_properties(basic_twins.cpp heavy_twins.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native")
