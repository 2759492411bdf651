#pragma once

#include <memory>

#include "ops/mean_shift/climb.hpp"

namespace voxtide::shifting {

/// Finds rows near a point. Distances are in bandwidths.
class Neighbours {
 public:
  Neighbours(const Rows<double>& rows, const std::vector<double>& bandwidth, const Context& context);
  ~Neighbours();

  struct Nearest {
    /// The first at a tie.
    Index row;
    bool is_within_bandwidth;
  };
  Nearest nearest(const double* point) const;

  /// In ascending order.
  std::vector<Index> within(const double* point, double distance) const;

  bool is_within(const double* a, const double* b, double distance) const;

 private:
  struct Search;
  std::unique_ptr<Search> search_;
};

struct Modes {
  Rows<double> values;
  /// The mode that each peak became, or was removed by.
  std::vector<Index> of_peak;
};

/// Takes the peaks by support and then by coordinates, both descending.
Modes merge_peaks(const Peaks& peaks, const std::vector<double>& bandwidth, const MeanShiftOptions& options,
                  const Context& context);

}  // namespace voxtide::shifting
