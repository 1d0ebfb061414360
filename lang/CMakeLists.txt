include(embed.cmake)
find_package(pegtl REQUIRED)

shoal_library(lang *.cpp */*.cpp)
shoal_embed(shoal_lang shoal::lang::libraryFiles ${PROJECT_SOURCE_DIR}/stdlib/*.agg)
shoal_embed(shoal_lang shoal::lang::libraryPolicies ${PROJECT_SOURCE_DIR}/stdlib/policies/*.json)
target_link_libraries(shoal_lang PUBLIC shoal_vm shoal_policy
                                 PRIVATE fmt::fmt $<BUILD_INTERFACE:taocpp::pegtl>)
