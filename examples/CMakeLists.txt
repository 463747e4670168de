cmake_minimum_required(VERSION 3.16)
project(cornerd_examples C)

find_package(cornerd 1 REQUIRED)

add_executable(photos photos.c)
target_link_libraries(photos PRIVATE cornerd::cornerd)

add_executable(photos_static photos.c)
target_link_libraries(photos_static PRIVATE cornerd::cornerd_static)
