#include "ops/mean_shift/climb.hpp"

#include <cmath>
#include <numeric>

#include "cpu/pace.hpp"
#include "ops/mean_shift/distinct.hpp"

namespace voxtide::shifting {
namespace {

// The paths that still move, each under the number of its first seed.
class Paths {
 public:
  explicit Paths(Rows<Place> seeds) : places_(std::move(seeds)), seeds_(places_.size()) {
    std::iota(seeds_.begin(), seeds_.end(), 0);
    leaders_ = seeds_;
  }

  Index size() const { return std::ssize(seeds_); }
  Rows<Place>& places() { return places_; }
  std::int32_t seed(Index path) const { return seeds_[path]; }
  // An earlier seed whose path this one has joined, or itself.
  std::int32_t leader(Index seed) const { return leaders_[seed]; }

  // Keeps the paths that `moves` takes, and of those in one place the first.
  template <class Moves>
  void keep(Pace& pace, const Moves& moves) {
    Distinct<Place> taken(places_.width);
    Index kept = 0;
    for (Index path = 0; path < size(); ++path) {
      pace();
      if (!moves(path)) continue;
      if (const Index first = taken.number(places_[path]); first < kept) {
        leaders_[seeds_[path]] = seeds_[first];
        continue;
      }
      std::memmove(places_[kept], places_[path], places_.width * sizeof(Place));
      seeds_[kept++] = seeds_[path];
    }
    seeds_.resize(kept);
    places_.values.resize(kept * places_.width);
  }

 private:
  Rows<Place> places_;
  std::vector<std::int32_t> seeds_;
  std::vector<std::int32_t> leaders_;
};

}  // namespace

Peaks climb(Rows<Place> seeds, const WindowSums& window_sums, const Lattice& lattice,
            const MeanShiftOptions& options, const Context& context) {
  const Index width = seeds.width;
  Peaks peaks{.values = {width}, .of_seed = std::vector<std::int32_t>(seeds.size(), -1)};
  Paths paths(std::move(seeds));
  Pace pace(context);
  paths.keep(pace, [](Index) { return true; });
  const auto started = static_cast<double>(paths.size());
  const double least_move = std::pow(options.tolerance * lattice.radius(), 2);
  std::vector<double> mean(width);

  for (Index round = 0; paths.size() > 0; ++round) {
    const double done = 1 - static_cast<double>(paths.size()) / started;
    if (context.progress) context.progress(done);
    const Rows<std::uint64_t> sums = window_sums(paths.places(), context.part(done, done));
    paths.keep(pace, [&](Index path) {
      const std::uint64_t weight = sums[path][width];
      if (weight == 0) return false;
      Place* place = paths.places()[path];
      double move = 0;
      bool has_moved = false;
      for (Index axis = 0; axis < width; ++axis) {
        // The sums may have wrapped, but their difference fits.
        const double offset =
            static_cast<double>(static_cast<std::int64_t>(sums[path][axis] - weight * place[axis])) /
            static_cast<double>(weight);
        move += offset * offset;
        mean[axis] = place[axis] + offset;
        const auto next = static_cast<Place>(std::floor(mean[axis] + 0.5));
        has_moved |= std::exchange(place[axis], next) != next;
      }
      if (has_moved && move > least_move && round < options.max_iter) return true;
      peaks.of_seed[paths.seed(path)] = static_cast<std::int32_t>(peaks.support.size());
      peaks.support.push_back(weight);
      peaks.iterations = round;
      for (Index axis = 0; axis < width; ++axis)
        peaks.values.values.push_back(lattice.value_at(axis, mean[axis]));
      return false;
    });
  }
  for (Index seed = 0; seed < std::ssize(peaks.of_seed); ++seed)
    peaks.of_seed[seed] = peaks.of_seed[paths.leader(seed)];
  return peaks;
}

}  // namespace voxtide::shifting
