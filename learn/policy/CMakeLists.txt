find_package(nlohmann_json REQUIRED)
shoal_library(policy *.cpp)
target_link_libraries(shoal_policy PUBLIC shoal_vm PRIVATE fmt::fmt $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
