# Gives the targets abreast::static and abreast::shared, which cargo builds.
#
#     add_subdirectory(path/to/abreast/integrations/c abreast)
#     target_link_libraries(game PRIVATE abreast::static)

cmake_minimum_required(VERSION 3.21)
project(abreast LANGUAGES C CXX)

set(ABREAST_PROFILE release CACHE STRING "The cargo profile that builds the libraries")
set(ABREAST_LIBRARY_DIR "" CACHE PATH "A folder with libraries that are built already, so that cargo is not run")

if(ABREAST_LIBRARY_DIR)
    set(folder "${ABREAST_LIBRARY_DIR}")
elseif(ABREAST_PROFILE MATCHES "^(dev|test)$")
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/cargo/debug")
else()
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/cargo/${ABREAST_PROFILE}")
endif()

set(static_library "${folder}/${CMAKE_STATIC_LIBRARY_PREFIX}abreast_c${CMAKE_STATIC_LIBRARY_SUFFIX}")
if(WIN32)
    set(shared_library "${folder}/abreast_c.dll")
    if(MINGW)
        set(import_library "${folder}/libabreast_c.dll.a")
    else()
        set(import_library "${folder}/abreast_c.dll.lib")
    endif()
    set(system_libraries advapi32 bcrypt dbghelp ntdll userenv ws2_32)
else()
    set(shared_library "${folder}/libabreast_c${CMAKE_SHARED_LIBRARY_SUFFIX}")
    find_package(Threads REQUIRED)
    set(system_libraries Threads::Threads m ${CMAKE_DL_LIBS})
endif()

add_library(abreast::static STATIC IMPORTED GLOBAL)
set_target_properties(abreast::static PROPERTIES IMPORTED_LOCATION "${static_library}")
target_include_directories(abreast::static INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")
target_link_libraries(abreast::static INTERFACE ${system_libraries})

add_library(abreast::shared SHARED IMPORTED GLOBAL)
set_target_properties(abreast::shared PROPERTIES
    IMPORTED_LOCATION "${shared_library}"
    IMPORTED_IMPLIB "${import_library}"
    IMPORTED_NO_SONAME TRUE)
target_include_directories(abreast::shared INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")

if(NOT ABREAST_LIBRARY_DIR)
    find_program(ABREAST_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
    # It runs in every build, since only cargo knows what is out of date.
    add_custom_target(abreast_cargo
        COMMAND "${ABREAST_CARGO}" build --profile "${ABREAST_PROFILE}" --target-dir "${CMAKE_CURRENT_BINARY_DIR}/cargo"
        WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
        BYPRODUCTS "${static_library}" "${shared_library}" ${import_library}
        USES_TERMINAL VERBATIM)
    add_dependencies(abreast::static abreast_cargo)
    add_dependencies(abreast::shared abreast_cargo)
endif()

if(PROJECT_IS_TOP_LEVEL)
    add_executable(frame_loop examples/frame_loop.cpp)
    target_compile_features(frame_loop PRIVATE cxx_std_20)
    target_link_libraries(frame_loop PRIVATE abreast::static)
endif()
