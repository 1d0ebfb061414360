shoal_library(vm *.cpp */*.cpp)
target_link_libraries(shoal_vm PRIVATE fmt::fmt)
