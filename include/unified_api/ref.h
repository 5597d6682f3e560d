// Shared ownership in one word, for the objects that every op creates.

#ifndef UNIFIED_API_REF_H_
#define UNIFIED_API_REF_H_

#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace unified {

// The base of objects that `Ref` owns. The count is thread-safe.
class RefCounted {
 public:
  RefCounted(const RefCounted&) = delete;
  RefCounted& operator=(const RefCounted&) = delete;

  // Whether exactly one Ref points here.
  bool is_unique() const { return count_.load(std::memory_order_acquire) == 1; }

 protected:
  RefCounted() = default;
  virtual ~RefCounted() = default;

 private:
  template <typename T>
  friend class Ref;

  void Retain() const { count_.fetch_add(1, std::memory_order_relaxed); }
  void Drop() const {
    // A sole owner cannot race with anyone, so it skips the atomic write.
    if (is_unique() || count_.fetch_sub(1, std::memory_order_acq_rel) == 1) {
      Destroy();
    }
  }
  virtual void Destroy() const;

  mutable std::atomic<int32_t> count_ = 1;
};

// An owning pointer to a RefCounted object; it may be null.
template <typename T>
class Ref {
 public:
  Ref() = default;
  Ref(std::nullptr_t) {}  // NOLINT(google-explicit-constructor)
  Ref(const Ref& other) : Ref(Share(other.get())) {}
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  template <std::derived_from<T> U>
  Ref(Ref<U> other)  // NOLINT(google-explicit-constructor)
      : object_(std::exchange(other.object_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ != nullptr) object_->Drop();
  }

  // Becomes the first owner of an object that was just created.
  static Ref Adopt(T* object) {
    Ref ref;
    ref.object_ = object;
    return ref;
  }
  // Becomes one more owner of `object`, which may be null.
  static Ref Share(T* object) {
    if (object != nullptr) object->Retain();
    return Adopt(object);
  }
  // Gives up ownership without dropping it, for Adopt to take it up again.
  [[nodiscard]] T* Detach() && { return std::exchange(object_, nullptr); }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }
  friend bool operator==(const Ref&, const Ref&) = default;

 private:
  template <typename U>
  friend class Ref;

  T* object_ = nullptr;
};

// As std::make_shared.
template <typename T, typename... Args>
Ref<T> MakeRef(Args&&... args) {
  return Ref<T>::Adopt(new T(std::forward<Args>(args)...));
}

}  // namespace unified

#endif  // UNIFIED_API_REF_H_
