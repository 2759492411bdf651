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

/// Calls `body(first, last)` for each of [0, chunk), [chunk, 2 chunk), ... up to `count`, in parallel, and
/// reports progress between the calls. The ranges never depend on the thread count.
void parallel_for(const Context& context, Index count, Index chunk, Callback<Index, Index> body);

/// Calls `body(item, poll)` for items that may each take seconds. The body calls `poll` now and then, which
/// reports progress and throws once the work is cancelled, whichever thread has the item.
void parallel_for_long_tasks(const Context& context, Index count, Callback<Index, Callback<>> body);

/// Workers that all run one function, and that call for more of their kind.
class Crew {
 public:
  virtual void recruit() = 0;
  /// Whether another worker has thrown.
  virtual bool is_cancelled() const = 0;

 protected:
  ~Crew() = default;
};

/// Runs `work` on the calling thread, and waits for every worker that is recruited.
void run_crew(const Context& context, Callback<Crew&> work);

/// Calls `process(item)` in parallel and then `finish(item)` in order, for items 0 to `count`. Item i starts
/// only after item i - `at_once` has finished, so the two can share a slot.
void run_pipeline(const Context& context, Index count, Index at_once, Callback<Index> process,
                  Callback<Index> finish);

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
