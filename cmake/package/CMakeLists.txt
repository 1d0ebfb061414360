# What `cmake --install` and CPack deliver. The tree is relocatable: nothing in it names the prefix.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/shoal)

# Builds all that is installed, and no test.
add_custom_target(shoal_product)

# A group of libraries has its own file of targets, so that a host needs only that group's dependencies.
function(shoal_export group)
  foreach(name IN LISTS ARGN)
    set_target_properties(shoal_${name} PROPERTIES EXPORT_NAME ${name})
    install(TARGETS shoal_${name} EXPORT ${group} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    add_dependencies(shoal_product shoal_${name})
    get_target_property(folder shoal_${name} SOURCE_DIR)
    if(EXISTS ${folder}/include)
      install(DIRECTORY ${folder}/include/ TYPE INCLUDE)
    endif()
  endforeach()
  install(EXPORT ${group} NAMESPACE shoal:: FILE shoal-${group}-targets.cmake DESTINATION ${package_folder})
endfunction()

shoal_export(c c)
shoal_export(cpp base io vm models policy compiler device runtime shoal lang)
if(SHOAL_LEARNERS)
  shoal_export(online learners online)
  set(learner_libraries "-lshoal_online -lshoal_learners ")
endif()
if(SHOAL_TOOLS)
  shoal_export(tools readers sim learn report)
  install(TARGETS shoal)
  add_dependencies(shoal_product shoal)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples TYPE DOC
          USE_SOURCE_PERMISSIONS PATTERN build EXCLUDE PATTERN __pycache__ EXCLUDE)
  # The manual's index, and a page that it links to.
  install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/SECURITY.md TYPE DOC)
endif()
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)

configure_file(shoal-config.cmake.in shoal-config.cmake @ONLY)
write_basic_package_version_file(shoal-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/shoal-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/shoal-config-version.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH headers_from_libraries ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(shoal.pc.in shoal.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/shoal.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The Shoal project")
set(CPACK_PACKAGE_VENDOR "The Shoal project")
set(CPACK_PACKAGE_DESCRIPTION "The shoal program, and the libraries and headers for C and C++ hosts.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libfmt-dev)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libboost-dev, libtomlplusplus-dev, libpugixml-dev, libcsv-dev, libgeographiclib-dev")
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
# These are matched against whole paths, in which a character may have a meaning in a pattern.
string(REGEX REPLACE "[][+.*?^$()|\\]" "\\\\\\0" sources "${PROJECT_SOURCE_DIR}")
string(REGEX REPLACE "[][+.*?^$()|\\]" "\\\\\\0" built "${PROJECT_BINARY_DIR}")
set(CPACK_SOURCE_IGNORE_FILES "^${sources}/(build[^/]*|\\.git|\\.mypy_cache)(/|$)" "^${built}/" /__pycache__/ /node_modules/)
include(CPack)
