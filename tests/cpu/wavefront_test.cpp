#include <cmath>

#include "reference/operations.hpp"
#include "support/testing.hpp"
#include "voxtide/wavefront.hpp"

namespace voxtide::test {
namespace {

using wavefront::Link;

struct UnderMask {
  const Grid& mask;

  std::optional<double> improve(double own, double other, const Link& link) const {
    const double offer = std::min(other, mask[link.pixel]);
    return offer > own ? std::optional(offer) : std::nullopt;
  }
  double strength(double value) const { return value == 0 ? wavefront::kIdle : value; }
};

// Counts steps, but only those that go right or down.
struct Onwards {
  std::optional<double> improve(double own, double other, const Link& link) const {
    return link.dy + link.dx == 1 && other + 1 < own ? std::optional(other + 1) : std::nullopt;
  }
  double strength(double value) const { return -value; }
};

TEST(Propagate, ARuleForReconstructionGivesTheReference) {
  for_each_shape([](const Shape& shape, unsigned seed) {
    const Grid mask = terrain(shape, 50, seed);
    Grid marker = noise(shape, 0, seed % 2 == 0 ? 5 : 3000, seed);
    for (Index i = 0; i < mask.size(); ++i) marker[i] = marker[i] == 0 ? mask[i] : 0;
    const int connectivity = 1 + static_cast<int>(seed % shape.size());
    const Grid expected = reference::reconstruct_by_dilation(marker, mask, connectivity);
    for (const auto order : {wavefront::Order::strongest_first, wavefront::Order::first_in_first_out}) {
      for (const int threads : {1, 2, 7}) {
        Grid values = marker;
        wavefront::propagate(std::span(values.values), shape, UnderMask{mask}, {connectivity, order},
                             {.threads = threads});
        EXPECT_TRUE(same(values, expected));
      }
    }
  });
}

TEST(Propagate, ALinkPointsFromTheNeighbourToThePixel) {
  Grid steps({200, 200}, INFINITY);
  steps[steps.index({0, 70, 60})] = 0;
  wavefront::propagate(std::span(steps.values), steps.shape, Onwards{}, {1});
  EXPECT_EQ(steps.values.back(), 129 + 139);
  EXPECT_EQ(steps[steps.index({0, 69, 199})], INFINITY);
  EXPECT_TRUE(fails_with("values has 40000", [&] {
    wavefront::propagate(std::span(steps.values), {3, 3}, Onwards{});
  }));
}

TEST(Propagate, AnExceptionFromProgressStopsTheWork) {
  for (const int threads : {1, 7}) {
    Grid steps({600, 600}, INFINITY);
    steps[0] = 0;
    const auto stop = [](double done) {
      if (done > 0) throw Error("stop");
    };
    const Context context{.threads = threads, .progress = stop};
    EXPECT_TRUE(fails_with("stop", [&] {
      wavefront::propagate(std::span(steps.values), steps.shape, Onwards{}, {1}, context);
    }));
    EXPECT_EQ(steps.values.back(), INFINITY);
  }
}

}  // namespace
}  // namespace voxtide::test
