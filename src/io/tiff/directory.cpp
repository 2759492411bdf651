#include "io/tiff/directory.hpp"

#include <tiff.h>

#include <bit>
#include <cmath>

#include "core/extent.hpp"

namespace voxtide::io::tiff {
namespace {

template <class T>
std::string bytes_of(Index value) {
  const auto narrow = static_cast<T>(value);
  return {reinterpret_cast<const char*>(&narrow), sizeof(T)};
}

std::string short_of(Index value) { return bytes_of<std::uint16_t>(value); }

std::string word_of(bool big, Index value) {
  return big ? bytes_of<std::uint64_t>(value) : bytes_of<std::uint32_t>(value);
}

}  // namespace

std::string file_header(bool big, Index first_directory) {
  const std::string order = std::endian::native == std::endian::little ? "II" : "MM";
  const std::string version =
      big ? short_of(TIFF_VERSION_BIG) + short_of(8) + short_of(0) : short_of(TIFF_VERSION_CLASSIC);
  return order + version + word_of(big, first_directory);
}

void Directory::set_shorts(std::uint16_t tag, Index value, Index count) {
  Entry& entry = entries_[tag] = {TIFF_SHORT, count};
  for (Index i = 0; i < count; ++i) entry.bytes += short_of(value);
}

void Directory::set_long(std::uint16_t tag, Index value) {
  entries_[tag] = {TIFF_LONG, 1, word_of(false, value)};
}

void Directory::set_offsets(std::uint16_t tag, std::span<const Index> values) {
  Entry& entry =
      entries_[tag] = {static_cast<std::uint16_t>(big_ ? TIFF_LONG8 : TIFF_LONG), std::ssize(values)};
  for (const Index value : values) entry.bytes += word_of(big_, value);
}

void Directory::set_text(std::uint16_t tag, const std::string& text) {
  entries_[tag] = {TIFF_ASCII, std::ssize(text) + 1, text + '\0'};
}

void Directory::set_resolution(std::uint16_t tag, double size) {
  // Convergents of the continued fraction. They stop at 2^31 because ImageJ reads the parts as signed.
  std::array<double, 2> before{0, 1};
  std::array<double, 2> best{1, 0};
  for (double rest = size; best[0] / best[1] != size; rest = 1 / (rest - std::floor(rest))) {
    const double whole = std::floor(rest);
    const std::array next{whole * best[0] + before[0], whole * best[1] + before[1]};
    if (!(next[0] <= INT32_MAX && next[1] <= INT32_MAX)) break;
    before = best;
    best = next;
  }
  entries_[tag] = {TIFF_RATIONAL, 1,
                   word_of(false, static_cast<Index>(best[1])) + word_of(false, static_cast<Index>(best[0]))};
}

std::string Directory::encode(Index position, bool last) const {
  const Index word = big_ ? 8 : 4;
  const Index count = std::ssize(entries_);
  std::string table = big_ ? word_of(true, count) : short_of(count);
  const Index values_start = position + std::ssize(table) + count * (4 + 2 * word) + word;
  std::string values;
  for (const auto& [tag, entry] : entries_) {
    table += short_of(tag) + short_of(entry.type) + word_of(big_, entry.count);
    if (std::ssize(entry.bytes) <= word) {
      table += entry.bytes + std::string(word - entry.bytes.size(), '\0');
    } else {
      table += word_of(big_, values_start + std::ssize(values));
      values += entry.bytes;
      values.resize(round_up(std::ssize(values), 2));
    }
  }
  return table + word_of(big_, last ? 0 : values_start + std::ssize(values)) + values;
}

}  // namespace voxtide::io::tiff
