#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>
#include <unistd.h>

// In place of nanobind's guards. While it exits, Python before 3.14 ends any other thread that asks for the
// GIL by unwinding its stack, which aborts the process at a destructor. Here such a thread sleeps instead, as
// in 3.14.
namespace voxtide::python {

[[noreturn]] inline void sleep_for_good() {
  while (true) pause();
}

template <class Body>
[[gnu::noinline]] auto or_sleep_for_good(const Body& body) {
  try {
    return body();
  } catch (const abi::__forced_unwind&) {
    sleep_for_good();
  }
}

/// Lets other threads run Python while it lives.
class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    or_sleep_for_good([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

/// Calls `body` with the GIL, on any thread.
template <class Body>
auto with_gil(const Body& body) {
  // A state cannot be made for an interpreter that is going.
  if (Py_IsInitialized() == 0 && PyGILState_GetThisThreadState() == nullptr) sleep_for_good();
  const struct Held {
    PyGILState_STATE state = or_sleep_for_good([] { return PyGILState_Ensure(); });
    ~Held() { PyGILState_Release(state); }
  } held;
  return or_sleep_for_good(body);
}

}  // namespace voxtide::python
