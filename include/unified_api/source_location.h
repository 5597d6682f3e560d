// Where the user's code asked for an op, for error messages.

#ifndef UNIFIED_API_SOURCE_LOCATION_H_
#define UNIFIED_API_SOURCE_LOCATION_H_

namespace unified {

// A file and a line. Leave a parameter of this type to its default.
struct SourceLocation {
  // As a default argument, this gives the place of the call.
  static constexpr SourceLocation Current(const char* file = __builtin_FILE(),
                                          int line = __builtin_LINE()) {
    return {file, line};
  }

  // Null if the place is unknown. Must outlive every function that records it.
  const char* file = nullptr;
  int line = 0;
};

}  // namespace unified

#endif  // UNIFIED_API_SOURCE_LOCATION_H_
