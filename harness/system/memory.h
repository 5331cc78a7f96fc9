// Lets running out of memory name what was too large.
#pragma once

#include <memory>
#include <new>
#include <string>

namespace perfrig::harness {

// While one lives, it is what its thread works on: `const Activity reading("reading " + path);`
class Activity {
 public:
  explicit Activity(const std::string& doing) : outer_(innermost_) {
    error_.message = std::make_shared<std::string>("out of memory while " + doing +
                                                   "; make it smaller, or allow more memory");
    innermost_ = this;
  }
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity() { innermost_ = outer_; }

  // For std::set_new_handler(), and for where a C library has run out.
  [[noreturn]] static void throw_out_of_memory() {
    throw innermost_ != nullptr ? innermost_->error_ : OutOfMemory();
  }

 private:
  // A copy needs no memory.
  struct OutOfMemory : std::bad_alloc {
    const char* what() const noexcept override {
      return message ? message->c_str() : "out of memory";
    }
    std::shared_ptr<const std::string> message;
  };

  static inline thread_local const Activity* innermost_ = nullptr;
  const Activity* outer_;
  OutOfMemory error_;
};

}  // namespace perfrig::harness
