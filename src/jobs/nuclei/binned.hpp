#pragma once

#include "jobs/nuclei/steps.hpp"

namespace voxtide::nuclei_job {

/// An image of block means as a field of its own. Lengths and sizes keep the unit of the source.
class Binned {
 public:
  Binned(const Field& source, Blocks blocks, const Context& context);
  Binned(const Binned&) = delete;

  const Field& field() const { return field_; }

  /// Labels of `field` as labels of the source, with smooth outlines.
  Image enlarge_labels(const Image& labels, const Context& context) const;

 private:
  Blocks blocks_;
  Dense pixels_;
  Field field_;
};

/// The side of the bins in which nuclei of this radius lose nothing.
double bin_for(double radius);

}  // namespace voxtide::nuclei_job
