// Prints the seconds of each operation through C++, on the files that bench/fronts.py writes into a folder.
#include <fmt/core.h>

#include <chrono>
#include <functional>

#include "voxtide/distance.hpp"
#include "voxtide/filters.hpp"
#include "voxtide/io.hpp"
#include "voxtide/labels.hpp"
#include "voxtide/measure.hpp"
#include "voxtide/morphology.hpp"
#include "voxtide/nuclei.hpp"
#include "voxtide/threshold.hpp"

namespace {

void report(const char* name, const std::function<void()>& work) {
  double best = 1e9;
  for (double total = 0; total < 0.3;) {
    const auto start = std::chrono::steady_clock::now();
    work();
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    best = std::min(best, seconds);
    total += seconds;
  }
  fmt::print("{} {}\n", name, best);
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  using namespace voxtide;
  const std::filesystem::path folder = argc > 1 ? argv[1] : ".";
  const Image image = imread(folder / "image.tif").image;
  const Image marker = imread(folder / "marker.tif").image;
  const Image mask = imread(folder / "mask.tif").image;
  const Image labels = imread(folder / "labels.tif").image;
  report("nuclei", [&] { nuclei(image); });
  report("measure", [&] { measure(labels, {{image, ""}}); });
  report("subtract_background", [&] { subtract_background(image); });
  report("gaussian", [&] { gaussian(image, {2}); });
  report("erode", [&] { erode(image, {5}); });
  report("histogram", [&] { histogram(image); });
  report("threshold", [&] { binarize(image, {threshold(image)}); });
  report("hysteresis", [&] { hysteresis(image, 400, 800); });
  report("two_phase", [&] { two_phase(image); });
  report("reconstruct", [&] { reconstruct(marker, image); });
  report("opening_by_reconstruction", [&] { opening_by_reconstruction(image, {5}); });
  report("fill_holes", [&] { fill_holes(image); });
  report("h_maxima", [&] { h_maxima(image, 30); });
  report("regional_maxima", [&] { regional_maxima(image); });
  report("distance", [&] { distance(mask); });
  report("nearest", [&] { nearest(mask); });
  report("expand_labels", [&] { expand_labels(labels, {5}); });
  report("skeleton", [&] { skeleton(mask); });
  report("label", [&] { label(mask); });
  report("clear_border", [&] { clear_border(labels); });
  report("watershed", [&] { watershed(image); });
}
