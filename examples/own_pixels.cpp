// Runs an operation on pixels that the program owns, without a copy.
#include <iostream>
#include <vector>
#include <voxtide/distance.hpp>

int main() {
  constexpr voxtide::Index kHeight = 4;
  constexpr voxtide::Index kWidth = 5;
  std::vector<std::uint8_t> pixels(kHeight * kWidth, 1);
  pixels[0] = 0;

  const voxtide::ImageView mask(pixels.data(), {kHeight, kWidth});
  const voxtide::Image depth = voxtide::distance(mask, {.spacing = {0.5}}, {.threads = 4});
  const std::span<const float> values = depth.pixels<float>();

  std::cout << "The far corner is " << values.back() << " away\n";
  return values.back() == 2.5F ? 0 : 1;
}
