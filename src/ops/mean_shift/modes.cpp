#include "ops/mean_shift/modes.hpp"

#include <cmath>
#include <nanoflann.hpp>
#include <numeric>

#include "cpu/pace.hpp"

namespace voxtide::shifting {
namespace {

// nanoflann's names for a table and a metric. Axes are weighted by the first one's bandwidth over their own,
// which for one bandwidth is exactly 1.
struct Weighted {
  using ElementType = double;
  using DistanceType = double;
  const Rows<double>& rows;
  std::vector<double> weights;
  // Only the building of the tree reads single values.
  Pace* building;

  std::size_t kdtree_get_point_count() const { return rows.size(); }
  double kdtree_get_pt(std::size_t row, std::size_t axis) const {
    (*building)();
    return rows[row][axis];
  }
  template <class Box>
  bool kdtree_get_bbox(Box&) const {
    return false;
  }

  double accum_dist(double a, double b, std::size_t axis) const { return (a - b) * (a - b) * weights[axis]; }
  double between(const double* a, const double* b) const {
    double sum = 0;
    for (std::size_t axis = 0; axis < weights.size(); ++axis) sum += accum_dist(a[axis], b[axis], axis);
    return sum;
  }
  double evalMetric(const double* point, std::size_t row, std::size_t) const {
    return between(point, rows[row]);
  }
};

// Offers `take(distance, row)` at least the rows up to a limit, which it may lower.
template <class Take>
struct Offers {
  const double& limit;
  Take take;

  double worstDist() const { return limit * (1 + 1e-9) + std::numeric_limits<double>::min(); }
  bool full() const { return true; }
  bool addPoint(double distance, std::size_t row) {
    take(distance, static_cast<Index>(row));
    return true;
  }
};

// Each peak once, strongest first. `rank_of` gets their places in that order.
Rows<double> ranked(const Peaks& peaks, std::vector<Index>& rank_of, const Context& context) {
  const Rows<double>& values = peaks.values;
  std::vector<Index> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  paced_sort(order, context, [&](Index a, Index b) {
    if (peaks.support[a] != peaks.support[b]) return peaks.support[a] > peaks.support[b];
    return std::lexicographical_compare(values[b], values[b + 1], values[a], values[a + 1]);
  });
  Rows<double> rows{values.width};
  for (Pace pace(context); const Index peak : order) {
    pace();
    if (rows.size() == 0 || !std::equal(values[peak], values[peak + 1], rows[rows.size() - 1]))
      rows.append(values[peak]);
    rank_of[peak] = rows.size() - 1;
  }
  return rows;
}

}  // namespace

struct Neighbours::Search {
  Search(Weighted weighted, double bandwidth)
      : table(std::move(weighted)), unit(bandwidth), tree(static_cast<int>(table.rows.width), table) {}

  template <class Take>
  void run(const double* point, const double& limit, const Take& take) const {
    Offers<const Take&> offers{limit, take};
    // The tree allocates for each search, which costs more than a few rows do.
    if (table.rows.size() > 32) {
      tree.findNeighbors(offers, point, {});
      return;
    }
    for (Index row = 0; row < table.rows.size(); ++row) take(table.between(point, table.rows[row]), row);
  }

  Weighted table;
  double unit;
  nanoflann::KDTreeSingleIndexAdaptor<Weighted, Weighted, -1, std::size_t> tree;
};

Neighbours::Neighbours(const Rows<double>& rows, const std::vector<double>& bandwidth,
                       const Context& context) {
  Pace pace(context);
  Weighted table{rows, bandwidth, &pace};
  for (double& weight : table.weights) weight = std::pow(bandwidth[0] / weight, 2);
  search_ = std::make_unique<Search>(std::move(table), bandwidth[0]);
}

Neighbours::~Neighbours() = default;

Neighbours::Nearest Neighbours::nearest(const double* point) const {
  std::pair<double, Index> best{INFINITY, 0};
  search_->run(point, best.first, [&](double distance, Index row) {
    best = std::min(best, {distance, row});
  });
  return {best.second, best.first <= search_->unit * search_->unit};
}

std::vector<Index> Neighbours::within(const double* point, double distance) const {
  const double limit = std::pow(distance * search_->unit, 2);
  std::vector<Index> rows;
  search_->run(point, limit, [&](double found, Index row) {
    if (found <= limit) rows.push_back(row);
  });
  std::ranges::sort(rows);
  return rows;
}

bool Neighbours::is_within(const double* a, const double* b, double distance) const {
  return search_->table.between(a, b) <= std::pow(distance * search_->unit, 2);
}

Modes merge_peaks(const Peaks& peaks, const std::vector<double>& bandwidth, const MeanShiftOptions& options,
                  const Context& context) {
  const bool moves = options.merge == ModeMerge::midpoint;
  // The allowance is for the lattice, as at the rim of a window.
  const double radius = options.merge_radius.value_or(moves ? 0.5 : 1) * (1 + 1e-6);
  Modes modes{{peaks.values.width}, std::vector<Index>(peaks.values.size())};
  const Rows<double> rows = ranked(peaks, modes.of_peak, context);
  const Neighbours neighbours(rows, bandwidth, context);
  std::vector<Index> mode_of(rows.size(), -1);
  for (Index first = 0; first < rows.size(); ++first) {
    if (mode_of[first] >= 0) continue;
    const Index mode = mode_of[first] = modes.values.size();
    if (context.progress && mode % 256 == 0)
      context.progress(static_cast<double>(first) / static_cast<double>(rows.size()));
    modes.values.append(rows[first]);
    double* centre = modes.values[mode];
    // A list of candidates serves until the centre has moved too far from where it was drawn up.
    for (Index last = first; last >= 0;) {
      const std::vector<double> anchor(centre, centre + rows.width);
      const Index after = std::exchange(last, -1);
      for (const Index row : neighbours.within(centre, moves ? 2.01 * radius : radius)) {
        if (row <= after || mode_of[row] >= 0 || !neighbours.is_within(centre, rows[row], radius)) continue;
        mode_of[row] = mode;
        if (!moves) continue;
        std::transform(centre, centre + rows.width, rows[row], centre,
                       [](double a, double b) { return (a + b) / 2; });
        if (neighbours.is_within(centre, anchor.data(), radius)) continue;
        last = row;
        break;
      }
    }
  }
  for (Index& rank : modes.of_peak) rank = mode_of[rank];
  return modes;
}

}  // namespace voxtide::shifting
