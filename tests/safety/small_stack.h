// A thread on which recursion shows early.

#ifndef UNIFIED_API_TESTS_SAFETY_SMALL_STACK_H_
#define UNIFIED_API_TESTS_SAFETY_SMALL_STACK_H_

#include <pthread.h>

#include <cstddef>
#include <future>
#include <system_error>
#include <utility>

namespace unified {

inline constexpr size_t kSmallStackBytes = size_t{256} << 10;

// Waits for `body`, and throws what that throws.
template <typename Body>
void RunOnSmallStack(Body body) {
  using Task = std::packaged_task<void()>;
  Task task(std::move(body));
  std::future<void> done = task.get_future();
  const auto start = [](void* pointer) -> void* {
    (*static_cast<Task*>(pointer))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kSmallStackBytes);
  pthread_t thread = {};
  const int error = pthread_create(&thread, &attributes, start, &task);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::system_error(error, std::generic_category());
  pthread_join(thread, nullptr);
  done.get();
}

}  // namespace unified

#endif  // UNIFIED_API_TESTS_SAFETY_SMALL_STACK_H_
