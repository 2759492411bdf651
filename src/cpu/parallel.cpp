#include "cpu/parallel.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <map>
#include <thread>

#include "core/extent.hpp"

namespace voxtide {

int thread_count(const Context& context) {
  if (context.threads == 1) return 1;
  if (context.threads == 0) return tbb::this_task_arena::max_concurrency();
  const auto allowed = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  return static_cast<int>(std::min<std::size_t>(context.threads, allowed));
}

void in_arena(const Context& context, Callback<> body) {
  const int threads = thread_count(context);
  if (threads == tbb::this_task_arena::max_concurrency()) return body();
  // Arenas are slow to make. One set for each caller keeps concurrent callers from waiting for a slot.
  thread_local std::map<int, tbb::task_arena> arenas;
  arenas.try_emplace(threads, threads).first->second.execute(body);
}

void parallel_for(const Context& context, Index count, Index chunk, Callback<Index, Index> body) {
  const Index chunks = divide_up(count, chunk);
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<Index> finished = 0;
  const auto run_chunk = [&](Index i) {
    body(i * chunk, std::min(count, (i + 1) * chunk));
    if (!context.progress) return;
    const auto done = static_cast<double>(++finished);
    if (std::this_thread::get_id() == caller) context.progress(done / static_cast<double>(chunks));
  };
  if (chunks <= 1 || thread_count(context) == 1) {
    for (Index i = 0; i < chunks; ++i) run_chunk(i);
    return;
  }
  in_arena(context, [&] {
    // Isolation keeps a waiting thread from starting another image of a batch, which would pile up memory.
    tbb::this_task_arena::isolate([&] {
      tbb::task_group_context group;
      tbb::parallel_for(
          tbb::blocked_range<Index>(0, chunks),
          [&](const tbb::blocked_range<Index>& range) {
            for (Index i = range.begin(); i < range.end() && !group.is_group_execution_cancelled(); ++i) {
              run_chunk(i);
            }
          },
          group);
    });
  });
}

}  // namespace voxtide
