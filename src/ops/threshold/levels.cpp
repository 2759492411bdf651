#include "ops/threshold/levels.hpp"

#include <algorithm>
#include <cmath>

#include "core/checks.hpp"

namespace voxtide {
namespace {

// Running sums over the bins from the first to the last occupied one, with values measured from the first.
class Classes {
 public:
  explicit Classes(const Histogram& histogram) : histogram_(histogram) {
    const std::vector<Index>& counts = histogram.counts;
    if (counts.size() != histogram.values.size())
      reject("histogram has {} counts for {} values", counts.size(), histogram.values.size());
    const auto occupied = [](Index count) { return count > 0; };
    first_ = std::ranges::find_if(counts, occupied) - counts.begin();
    if (first_ == std::ssize(counts)) reject("histogram is empty");
    size_ = counts.rend() - std::find_if(counts.rbegin(), counts.rend(), occupied) - first_;
    for (Index bin = 0; bin < size_; ++bin) {
      weights_.push_back(weights_.back() + count(bin));
      sums_.push_back(sums_.back() + count(bin) * height(bin));
    }
  }

  Index size() const { return size_; }
  double count(Index bin) const { return static_cast<double>(histogram_.counts[first_ + bin]); }
  double value(Index bin) const { return histogram_.values[first_ + bin]; }
  double height(Index bin) const { return value(bin) - value(0); }

  // Of the bins from `begin` up to `end`.
  double weight(Index begin, Index end) const { return weights_[end] - weights_[begin]; }
  double mean(Index begin, Index end) const { return (sums_[end] - sums_[begin]) / weight(begin, end); }

 private:
  const Histogram& histogram_;
  Index first_ = 0;
  Index size_ = 0;
  std::vector<double> weights_{0};
  std::vector<double> sums_{0};
};

double otsu(const Classes& classes) {
  Index best = 0;
  double greatest = -1;
  for (Index split = 1; split < classes.size(); ++split) {
    const double gap = classes.mean(0, split) - classes.mean(split, classes.size());
    const double variance = classes.weight(0, split) * classes.weight(split, classes.size()) * gap * gap;
    if (variance > greatest) std::tie(best, greatest) = std::pair(split - 1, variance);
  }
  return classes.value(best);
}

// Li and Tam's iteration for the least cross entropy, from the mean to within half a bin.
double li(const Classes& classes) {
  const double width = classes.height(1);
  double level = classes.mean(0, classes.size());
  for (int iteration = 0; iteration < 1000; ++iteration) {
    const Index split = std::clamp<Index>(static_cast<Index>(level / width) + 1, 1, classes.size() - 1);
    const double below = classes.mean(0, split);
    const double above = classes.mean(split, classes.size());
    if (below == 0) break;
    const double before = std::exchange(level, (below - above) / (std::log(below) - std::log(above)));
    if (std::abs(level - before) <= width / 2) break;
  }
  return classes.value(0) + level;
}

// The bin farthest below the line from the peak to the end of the longer tail (Zack et al. 1977).
double triangle(const Classes& classes) {
  Index peak = 0;
  for (Index bin = 1; bin < classes.size(); ++bin)
    peak = classes.count(bin) > classes.count(peak) ? bin : peak;
  const Index last = classes.size() - 1;
  const bool upper_tail = peak < last - peak;
  const Index length = upper_tail ? last - peak : peak;
  Index best = 0;
  double greatest = -std::numeric_limits<double>::infinity();
  for (Index step = 0; step < length; ++step) {
    const Index bin = upper_tail ? last - step : step;
    const double gap =
        classes.count(peak) * static_cast<double>(step) - static_cast<double>(length) * classes.count(bin);
    if (gap > greatest) std::tie(best, greatest) = std::pair(bin, gap);
  }
  return classes.value(best);
}

// The first bin that holds the midpoint of the means on its two sides (Ridler and Calvard 1978).
double isodata(const Classes& classes) {
  Index split = 1;
  while (split + 1 < classes.size() &&
         (classes.mean(0, split) + classes.mean(split, classes.size())) / 2 >= classes.height(split))
    ++split;
  return classes.value(split - 1);
}

// The best first split never falls as the second rises, so halving the range of the second finds them all.
class TwoLevelSearch {
 public:
  explicit TwoLevelSearch(const Classes& classes) : classes_(classes) {
    for (Index bin = 0; bin + 1 < classes.size(); ++bin) {
      if (classes.count(bin) > 0) splits_.push_back(bin + 1);
    }
    search(1, std::ssize(splits_) - 1, 0, std::ssize(splits_) - 2);
  }

  std::pair<double, double> levels() const {
    return {classes_.value(best_.first - 1), classes_.value(best_.second - 1)};
  }

 private:
  double score(Index begin, Index end) const {
    return classes_.weight(begin, end) * std::pow(classes_.mean(begin, end), 2);
  }

  void search(Index low, Index high, Index first_low, Index first_high) {  // NOLINT(misc-no-recursion)
    if (low > high) return;
    const Index second = (low + high) / 2;
    Index first = first_low;
    double greatest = -1;
    for (Index k = first_low; k <= std::min(first_high, second - 1); ++k) {
      const double candidate = score(0, splits_[k]) + score(splits_[k], splits_[second]);
      if (candidate > greatest) std::tie(first, greatest) = std::pair(k, candidate);
    }
    search(low, second - 1, first_low, first);
    greatest += score(splits_[second], classes_.size());
    if (greatest > greatest_)
      std::tie(best_, greatest_) = std::pair(std::pair(splits_[first], splits_[second]), greatest);
    search(second + 1, high, first, first_high);
  }

  const Classes& classes_;
  std::vector<Index> splits_;
  std::pair<Index, Index> best_{1, 1};
  double greatest_ = -1;
};

}  // namespace

double threshold(const Histogram& histogram, ThresholdMethod method) {
  const Classes classes(histogram);
  if (classes.size() == 1) return classes.value(0);
  switch (method) {
    case ThresholdMethod::otsu: return otsu(classes);
    case ThresholdMethod::li: return li(classes);
    case ThresholdMethod::triangle: return triangle(classes);
    case ThresholdMethod::isodata: return isodata(classes);
    default: return classes.value(0) + classes.mean(0, classes.size());
  }
}

std::pair<double, double> two_otsu_levels(const Histogram& histogram) {
  return TwoLevelSearch(Classes(histogram)).levels();
}

}  // namespace voxtide
