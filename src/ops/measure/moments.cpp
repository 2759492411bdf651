#include "ops/measure/moments.hpp"

#include <algorithm>
#include <numbers>
#include <utility>

namespace voxtide::measuring {
namespace {

using Matrix = std::array<PerAxis, 3>;

Matrix covariance_of(const Moments& m, int rank, const PerAxis& spacing) {
  const auto count = static_cast<double>(m.pixels);
  const PerAxis unit{spacing[0] / count, spacing[1] / count, spacing[2] / (2 * count)};
  Matrix result{};
  const auto set = [&](int a, int b, Wide products, Wide sum_a, Wide sum_b, double divisor = 1) {
    const double spread = difference_of_products(m.pixels, products, sum_a, sum_b) / divisor;
    result[a][b] = result[b][a] = spread * unit[a] * unit[b];
  };
  set(1, 1, m.yy, m.y, m.y);
  set(1, 2, m.yx, m.y, m.x);
  set(2, 2, m.xx_times_3, 3 * m.x, m.x, 3);
  if (rank == 3) {
    set(0, 0, m.zz, m.z, m.z);
    set(0, 1, m.zy, m.z, m.y);
    set(0, 2, m.zx, m.z, m.x);
  }
  return result;
}

void fit_in_plane(const Matrix& covariance, Ellipsoid& fit) {
  const double excess = covariance[1][1] - covariance[2][2];
  const double shear = 2 * covariance[1][2];
  const double gap = std::sqrt(excess * excess + shear * shear);
  const double largest = (covariance[1][1] + covariance[2][2] + gap) / 2;
  fit.major_axis = 4 * std::sqrt(largest);
  fit.minor_axis = 4 * std::sqrt(std::max(largest - gap, 0.0));
  fit.eccentricity = largest == 0 ? 0 : std::sqrt(std::min(gap / largest, 1.0));
  // A round object gets scikit-image's -45 degrees.
  fit.orientation = excess == 0 ? (shear > 0 ? 1 : -1) * std::numbers::pi / 4 : std::atan2(shear, excess) / 2;
}

// Jacobi rotations. Leaves the eigenvalues on the diagonal, and returns the eigenvectors as rows.
Matrix diagonalise(Matrix& m) {
  Matrix vectors{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  const double negligible = 0x1p-56 * (m[0][0] + m[1][1] + m[2][2]);
  for (int p = 0, settled = 0; settled < 3; p = (p + 1) % 3, ++settled) {
    const int q = (p + 1) % 3;
    const int other = (p + 2) % 3;
    if (!(std::abs(m[p][q]) > negligible)) continue;
    settled = 0;
    const double ratio = (m[q][q] - m[p][p]) / (2 * m[p][q]);
    const double tangent = std::copysign(1.0, ratio) / (std::abs(ratio) + std::sqrt(ratio * ratio + 1));
    const double cosine = 1 / std::sqrt(tangent * tangent + 1);
    const auto rotate = [&](double& a, double& b) {
      const double old_a = std::exchange(a, cosine * (a - tangent * b));
      b = cosine * (b + tangent * old_a);
    };
    m[p][p] -= tangent * m[p][q];
    m[q][q] += tangent * m[p][q];
    m[p][q] = m[q][p] = 0;
    rotate(m[other][p], m[other][q]);
    m[p][other] = m[other][p];
    m[q][other] = m[other][q];
    for (int axis = 0; axis < 3; ++axis) rotate(vectors[p][axis], vectors[q][axis]);
  }
  return vectors;
}

void fit_in_space(Matrix covariance, Ellipsoid& fit) {
  const Matrix vectors = diagonalise(covariance);
  PerAxis variances;
  for (int axis = 0; axis < 3; ++axis) variances[axis] = std::max(covariance[axis][axis], 0.0);
  const PerAxis& major = vectors[std::ranges::max_element(variances) - variances.begin()];
  std::ranges::sort(variances);
  fit.major_axis = std::sqrt(20 * variances[2]);
  fit.middle_axis = std::sqrt(20 * variances[1]);
  fit.minor_axis = std::sqrt(20 * variances[0]);
  fit.eccentricity = variances[2] == 0 ? 0 : std::sqrt(1 - variances[0] / variances[2]);
  fit.orientation = std::atan2(std::sqrt(major[1] * major[1] + major[2] * major[2]), std::abs(major[0]));
}

}  // namespace

Moments Moments::of(std::span<const Row> rows) {
  Moments sums;
  for (auto row = rows.begin(); row != rows.end();) {
    const Index plane = row->z;
    Index pixels = 0;
    Wide sum_y = 0;
    Wide sum_x = 0;
    for (; row != rows.end() && row->z == plane; ++row) {
      Index row_pixels = 0;
      Index row_x = 0;
      for (const Run& run : row->runs) {
        const std::uint64_t length = run.end - run.begin;
        const std::uint64_t centre = Index{run.begin} + run.end - 1;
        row_pixels += static_cast<Index>(length);
        row_x += static_cast<Index>(length * centre);
        sums.xx_times_3 += Wide{length * centre} * (3 * centre) + Wide{length * length - 1} * length;
      }
      pixels += row_pixels;
      sum_y += row_pixels * row->y;
      sum_x += row_x;
      sums.yy += Wide{row_pixels * row->y} * row->y;
      sums.yx += Wide{row_x} * row->y;
    }
    sums.pixels += pixels;
    sums.z += Wide{pixels} * plane;
    sums.y += sum_y;
    sums.x += sum_x;
    sums.zz += Wide{pixels} * (plane * plane);
    sums.zy += sum_y * plane;
    sums.zx += sum_x * plane;
  }
  return sums;
}

void Moments::operator+=(const Moments& other) {
  pixels += other.pixels;
  for (const auto sum : {&Moments::z, &Moments::y, &Moments::x, &Moments::zz, &Moments::zy, &Moments::zx,
                         &Moments::yy, &Moments::yx, &Moments::xx_times_3}) {
    this->*sum += other.*sum;
  }
}

Ellipsoid fit_ellipsoid(const Moments& moments, int rank, const PerAxis& spacing) {
  const auto count = static_cast<double>(moments.pixels);
  Ellipsoid fit{{to_double(moments.z) / count * spacing[0], to_double(moments.y) / count * spacing[1],
                 to_double(moments.x) / (2 * count) * spacing[2]}};
  const Matrix covariance = covariance_of(moments, rank, spacing);
  if (rank == 2) {
    fit_in_plane(covariance, fit);
  } else {
    fit_in_space(covariance, fit);
  }
  return fit;
}

}  // namespace voxtide::measuring
