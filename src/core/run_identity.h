// What a user's kernel may ask about its place in a run.

#ifndef UNIFIED_API_SRC_CORE_RUN_IDENTITY_H_
#define UNIFIED_API_SRC_CORE_RUN_IDENTITY_H_

#include <cstdint>
#include <string_view>

namespace unified {

// Among the attributes that the kernel of a custom node gets: its inputs, as a
// GraphDef spells them.
inline constexpr std::string_view kInputNamesNote = "_input_names";

// Marks the call of a function. A thread's outermost one is a step.
class StepScope {
 public:
  StepScope();
  StepScope(const StepScope&) = delete;
  StepScope& operator=(const StepScope&) = delete;
  ~StepScope();

  // A number that no other step of the process has, or 0 outside a step.
  static int64_t CurrentId();

 private:
  int64_t* id_to_end_ = nullptr;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_RUN_IDENTITY_H_
