// Offers functions to the `unified` tool, which can then export, run and
// inspect them. Put a line like this in a source file,
//
//   UNIFIED_TRACEABLE("mlp", Mlp(), {{kFloat, {kAny, 784}, "pixels"}});
//
// and build a library of it with CMake:
//
//   unified_api_add_traceable_library(models models.cc)

#ifndef UNIFIED_API_TRACEABLE_H_
#define UNIFIED_API_TRACEABLE_H_

#include <string>
#include <string_view>
#include <vector>

#include "unified_api/function.h"
#include "unified_api/trace.h"

namespace unified {

// A function that is traced on demand. UNIFIED_TRACEABLE defines one.
class Traceable {
 public:
  using Tracer = Function (*)();

  // `name` must outlive it, as a string literal does.
  Traceable(std::string_view name, Tracer tracer);
  Traceable(const Traceable&) = delete;
  Traceable& operator=(const Traceable&) = delete;
  ~Traceable();

  // Loads a shared library for good, which runs its code, and returns the
  // functions that it defines, in the order of their names. Throws if there are
  // none, or if two have one name.
  static std::vector<const Traceable*> LoadLibrary(const std::string& path);

  std::string_view name() const { return name_; }
  // Traces it anew. A model that makes its weights needs a Runtime for that.
  Function Trace() const { return tracer_(); }

 private:
  std::string_view name_;
  Tracer tracer_;
};

}  // namespace unified

// Takes the arguments of Trace, at namespace scope. `name` is a string literal.
// The others are evaluated each time the function is traced, not at start-up.
#define UNIFIED_TRACEABLE(name, ...) \
  UNIFIED_TRACEABLE_AT(__COUNTER__, name, __VA_ARGS__)

#define UNIFIED_TRACEABLE_VARIABLE(number) kUnifiedTraceable##number
#define UNIFIED_TRACEABLE_AT(number, name, ...)                  \
  const ::unified::Traceable UNIFIED_TRACEABLE_VARIABLE(number)( \
      name, [] { return ::unified::Trace(name, __VA_ARGS__); })

#endif  // UNIFIED_API_TRACEABLE_H_
