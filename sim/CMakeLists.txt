find_package(Boost 1.74 CONFIG REQUIRED)
find_package(TBB REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(pugixml REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

shoal_library(sim *.cpp */*.cpp)
target_link_libraries(shoal_sim PUBLIC shoal_lang shoal_vm PRIVATE fmt::fmt Boost::headers TBB::tbb)
target_link_libraries(shoal_sim PRIVATE tomlplusplus::tomlplusplus pugixml::pugixml ${CSV_LIBRARY})
