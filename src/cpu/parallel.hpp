#pragma once

#include <algorithm>
#include <memory>
#include <utility>

#include "core/extent.hpp"
#include "voxtide/context.hpp"
#include "voxtide/image.hpp"

namespace voxtide {

/// A reference to a callable. Unlike std::function it never allocates, and is cheap to compile.
template <class... Args>
class Callback {
 public:
  template <class Body>
  Callback(const Body& body)  // NOLINT(google-explicit-constructor)
      : body_(std::addressof(body)),
        call_([](const void* target, Args... args) { (*static_cast<const Body*>(target))(args...); }) {}
  void operator()(Args... args) const { call_(body_, args...); }

 private:
  const void* body_;
  void (*call_)(const void*, Args...);
};

/// How many threads the context gets.
int thread_count(const Context& context);

/// Runs `body` so that the TBB work it starts uses the context's threads.
void in_arena(const Context& context, Callback<> body);

/// Calls `body(first, last)` for each of [0, chunk), [chunk, 2 chunk), ... up to `count`, in parallel, and
/// reports progress between the calls. The ranges never depend on the thread count.
void parallel_for(const Context& context, Index count, Index chunk, Callback<Index, Index> body);

/// Pixels of light work that are worth a task.
constexpr Index kTaskPixels = Index{1} << 17;

/// The number of rows of `width` pixels in such a task.
inline Index rows_per_task(Index width) {
  return std::max<Index>(1, kTaskPixels / std::max<Index>(width, 1));
}

/// Calls `body(row)` for each row of an image, in parallel.
template <class Body>
void parallel_rows(const Context& context, const Extent& extent, const Body& body) {
  parallel_for(context, extent.rows(), rows_per_task(extent.nx), [&](Index first, Index last) {
    for (Index row = first; row < last; ++row) body(row);
  });
}

}  // namespace voxtide
