include(FetchContent)
FetchContent_Declare(unified_api GIT_REPOSITORY ${URL} GIT_TAG main)
FetchContent_MakeAvailable(unified_api)
