# The C++ API's sources are part of shoal_lang. Hosts link it under a name that does not depend on that.
target_compile_definitions(shoal_lang PRIVATE SHOAL_VERSION="${PROJECT_VERSION}")
add_library(shoal_shoal INTERFACE)
add_library(shoal::shoal ALIAS shoal_shoal)
target_link_libraries(shoal_shoal INTERFACE shoal_lang)

file(GLOB sources CONFIGURE_DEPENDS c/*.cpp)
add_library(shoal_c SHARED ${sources})
shoal_unite(shoal_c ${sources})
add_library(shoal::c ALIAS shoal_c)
set_target_properties(shoal_c PROPERTIES OUTPUT_NAME shoal VERSION ${PROJECT_VERSION} SOVERSION 0
                                         LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(shoal_c PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/lang/include>
                                   PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(shoal_c PRIVATE shoal_lang)
# Hidden visibility alone would still export the standard library's templates.
if(NOT APPLE AND NOT WIN32)
  target_link_options(shoal_c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map)
endif()
