// What each ingredient of the propagation engine buys, on one 8-bit reconstruction. Arguments: MARKER MASK
// CONNECTIVITY.
#include <fmt/core.h>

#include <chrono>
#include <cmath>

#include "cpu/wavefront/spread.hpp"
#include "voxtide/convert.hpp"
#include "voxtide/io.hpp"
#include "voxtide/morphology.hpp"
#include "voxtide/wavefront.hpp"

namespace voxtide::wavefront {
namespace {

using Byte = std::uint8_t;

struct UnderMask {
  const Byte* mask;

  std::optional<Byte> improve(Byte own, Byte other, const Link& link) const {
    const Byte offer = std::min(other, mask[link.pixel]);
    return offer > own ? std::optional(offer) : std::nullopt;
  }
  double strength(Byte value) const { return value == 0 ? kIdle : value; }
};

struct Problem {
  Image marker;
  Image mask;
  int connectivity;
  Image answer = reconstruct(marker, mask, {.connectivity = connectivity});

  Statistics solve(Image& values, const std::string& kernel, Order order, const Context& context) const {
    if (kernel == "scalar") {
      return propagate(values.pixels<Byte>(), mask.shape(), UnderMask{mask.pixels<Byte>().data()},
                       {connectivity, order}, context);
    }
    const Extent extent = Extent::of(mask.shape());
    use_vector_target(kernel);
    return spread(
        {Rule::under_mask, PixelType::uint8, {}, extent, {extent, connectivity}, values.data(), mask.data()},
        [](Index, Index) {}, context, order);
  }

  bool report(const std::string& kernel, Order order, int threads) const {
    double best = INFINITY;
    Statistics work;
    bool right = true;
    for (int repeat = 0; repeat < (kernel == "scalar" ? 2 : 40); ++repeat) {
      Image values = copy(marker);
      const auto start = std::chrono::steady_clock::now();
      work = solve(values, kernel, order, {.threads = threads});
      best = std::min(
          best, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
      right &= std::ranges::equal(values.pixels<Byte>(), answer.pixels<Byte>());
    }
    fmt::print("| {} | {} | {} | {:.1f} | {:.1f} | {} |{}\n", kernel,
               order == Order::strongest_first ? "strongest first" : "FIFO", threads, best,
               static_cast<double>(work.pixels_processed) / static_cast<double>(mask.size()),
               work.tile_visits, right ? "" : " WRONG");
    return right;
  }
};

bool report_all(const Problem& problem) {
  fmt::print(
      "| Kernel | Order | Threads | Time (ms) | Pixels processed / pixels | Tile visits "
      "|\n|---|---|--:|--:|--:|--:|\n");
  const std::vector<std::string> targets = vector_targets();
  bool right = true;
  for (const std::string& kernel : {std::string("scalar"), targets.front()}) {
    for (const Order order : {Order::first_in_first_out, Order::strongest_first})
      right &= problem.report(kernel, order, 1);
  }
  if (targets.front() != "AVX2" && std::ranges::count(targets, "AVX2") > 0)
    right &= problem.report("AVX2", Order::strongest_first, 1);
  for (int threads = 2; threads <= thread_count({}); threads *= 2)
    right &= problem.report(targets.front(), Order::strongest_first, threads);
  return right;
}

}  // namespace
}  // namespace voxtide::wavefront

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc != 4) return 2;
  return voxtide::wavefront::report_all(
             {voxtide::imread(argv[1]).image, voxtide::imread(argv[2]).image, std::stoi(argv[3])})
             ? 0
             : 1;
}
