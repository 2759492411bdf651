#pragma once

#include <functional>

#include "cpu/parallel.hpp"

namespace voxtide {

/// Lets a long serial loop be cancelled. It counts the work, and polls after each task's worth.
class Pace {
 public:
  /// On the calling thread. It reports nothing done, which fronts take as no news.
  explicit Pace(const Context& context)
      : poll_([&context] {
          if (context.progress) context.progress(0);
        }) {}
  /// Within `parallel_for_long_tasks`.
  explicit Pace(Callback<> poll) : poll_(poll) {}

  void operator()(Index work = 1) {
    left_ -= work;
    if (left_ > 0) [[likely]]
      return;
    left_ = kTaskPixels;
    poll_();
  }

 private:
  std::function<void()> poll_;
  Index left_ = kTaskPixels;
};

/// A sort that can be cancelled, which leaves `items` in no useful state.
template <class Items, class Less = std::less<>>
void paced_sort(Items& items, const Context& context, const Less& less = {}) {
  Pace pace(context);
  std::sort(items.begin(), items.end(), [&](const auto& a, const auto& b) {
    pace();
    return less(a, b);
  });
}

}  // namespace voxtide
