// All TBB tasks start in this file. It is built without ThreadSanitizer, which cannot see into TBB, and tells
// it instead where tasks start and end.
#include "cpu/parallel.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <atomic>
#include <map>
#include <thread>

// NOLINTBEGIN(bugprone-reserved-identifier): null unless the program runs under ThreadSanitizer.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_acquire(void* address);
extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_release(void* address);
// NOLINTEND(bugprone-reserved-identifier)

namespace voxtide {
namespace {

// What a thread did before `give` is visible to one that has since called `take`.
struct Handover {
  void give() {
    if (__tsan_release != nullptr) __tsan_release(this);
  }
  void take() {
    if (__tsan_acquire != nullptr) __tsan_acquire(this);
  }
};

// Orders tasks after this object's start and before its end, but not among themselves.
class ForkJoin {
 public:
  ForkJoin() { fork_.give(); }
  ForkJoin(const ForkJoin&) = delete;
  ForkJoin& operator=(const ForkJoin&) = delete;
  ~ForkJoin() { join_.take(); }

  template <class Body>
  void task(const Body& body) {
    fork_.take();
    const std::unique_ptr<Handover, decltype([](Handover* join) { join->give(); })> on_exit(&join_);
    body();
  }

 private:
  Handover fork_;
  Handover join_;
};

// Isolation keeps a waiting thread from starting another image of a batch, which would pile up memory.
void in_arena(const Context& context, Callback<> body) {
  const auto isolated = [&] { tbb::this_task_arena::isolate(body); };
  const int threads = thread_count(context);
  if (threads == tbb::this_task_arena::max_concurrency()) return isolated();
  // Arenas are slow to make. One set for each caller keeps concurrent callers from waiting for a slot.
  thread_local std::map<int, tbb::task_arena> arenas;
  arenas.try_emplace(threads, threads).first->second.execute(isolated);
}

class LoneWorker final : public Crew {
 public:
  void recruit() override {}
  bool is_cancelled() const override { return false; }
};

class TaskCrew final : public Crew {
 public:
  explicit TaskCrew(Callback<Crew&> work) : work_(work) {}
  void run() {
    group_.run_and_wait([this] { work(); });
  }
  void recruit() override {
    group_.run([this] { work(); });
  }
  bool is_cancelled() const override { return tbb::is_current_task_group_canceling(); }

 private:
  void work() {
    order_.task([this] { work_(*this); });
  }

  Callback<Crew&> work_;
  ForkJoin order_;
  tbb::task_group group_;
};

}  // namespace

int thread_count(const Context& context) {
  if (context.threads == 1) return 1;
  if (context.threads == 0) return tbb::this_task_arena::max_concurrency();
  const auto allowed = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  return static_cast<int>(std::min<std::size_t>(context.threads, allowed));
}

void parallel_for(const Context& context, Index count, Index chunk, Callback<Index, Index> body) {
  const Index chunks = divide_up(count, chunk);
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<Index> finished = 0;
  const auto run_chunk = [&](Index i) {
    body(i * chunk, std::min(count, (i + 1) * chunk));
    if (!context.progress) return;
    const auto done = static_cast<double>(finished.fetch_add(1, std::memory_order_relaxed) + 1);
    if (std::this_thread::get_id() == caller) context.progress(done / static_cast<double>(chunks));
  };
  if (chunks <= 1 || thread_count(context) == 1) {
    for (Index i = 0; i < chunks; ++i) run_chunk(i);
    return;
  }
  ForkJoin order;
  in_arena(context, [&] {
    tbb::task_group_context group;
    const auto run_range = [&](const tbb::blocked_range<Index>& range) {
      for (Index i = range.begin(); i < range.end() && !group.is_group_execution_cancelled(); ++i) {
        order.task([&] { run_chunk(i); });
      }
    };
    // With longer ranges, the caller would wait for another thread's last one, and could not cancel.
    constexpr Index kMostRanges = 1 << 16;
    tbb::parallel_for(tbb::blocked_range<Index>(0, chunks, divide_up(chunks, kMostRanges)), run_range,
                      tbb::simple_partitioner(), group);
  });
}

void parallel_for_long_tasks(const Context& context, Index count, Callback<Index, Callback<>> body) {
  struct Cancelled {};
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<Index> next = 0;
  std::atomic<Index> running = 0;
  std::atomic<int> spare = thread_count(context) - 1;
  // Items that run together lie far apart, or their threads would each clear the same huge page of the
  // result.
  const auto spread = [count, ways = Index{thread_count(context)}](Index turn) {
    const Index each = count / ways;
    return turn < each * ways ? turn % ways * each + turn / ways : turn;
  };
  run_crew(context, [&](Crew& crew) {
    const bool reports = context.progress && std::this_thread::get_id() == caller;
    const auto poll = [&] {
      if (crew.is_cancelled()) throw Cancelled();
      if (reports)
        context.progress(static_cast<double>(std::min<Index>(next, count)) / static_cast<double>(count + 1));
    };
    ++running;
    for (Index item = next++; item < count; item = next++) {
      if (item + 1 < count && spare > 0 && spare-- > 0) crew.recruit();
      body(spread(item), poll);
      poll();
    }
    // The caller stays at its post, since it alone can report and cancel.
    --running;
    constexpr Index kEagerTurns = 1000;  // A sleep outlasts a short task.
    for (Index turn = 0; reports && running > 0; ++turn, poll())
      turn < kEagerTurns ? std::this_thread::yield()
                         : std::this_thread::sleep_for(std::chrono::microseconds(50));
  });
}

void run_crew(const Context& context, Callback<Crew&> work) {
  if (thread_count(context) == 1) {
    LoneWorker alone;
    return work(alone);
  }
  in_arena(context, [&] { TaskCrew(work).run(); });
}

void run_pipeline(const Context& context, Index count, Index at_once, Callback<Index> process,
                  Callback<Index> finish) {
  using tbb::filter_mode;
  ForkJoin order;
  Handover in_turn;
  std::vector<Handover> slots(at_once);
  Index next = 0;
  const auto start = [&](tbb::flow_control& control) {
    if (next == count) control.stop();
    return next++;
  };
  const auto step = [&](Callback<Index> body, Index item) {
    slots[item % at_once].take();
    order.task([&] { body(item); });
    slots[item % at_once].give();
    return item;
  };
  const auto end = [&](Index item) {
    in_turn.take();
    step(finish, item);
    in_turn.give();
  };
  in_arena(context, [&] {
    tbb::parallel_pipeline(
        at_once, tbb::make_filter<void, Index>(filter_mode::serial_in_order, start) &
                     tbb::make_filter<Index, Index>(filter_mode::parallel,
                                                    [&](Index item) { return step(process, item); }) &
                     tbb::make_filter<Index, void>(filter_mode::serial_in_order, end));
  });
}

}  // namespace voxtide
