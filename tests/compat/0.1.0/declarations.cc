// Compiles while every public declaration of the release can be used as it was.

#include <type_traits>

// A value of that type, for expressions that are never evaluated.
template <typename T>
T Some();

template <typename Actual, typename Promised>
concept Gives =
    std::is_same_v<Actual, Promised> ||
    std::is_convertible_v<Actual, Promised> || std::is_void_v<Promised>;

#include "declarations.inc"
