#include "io/dicom/data_set.hpp"

#include <zlib.h>

#include <algorithm>
#include <utility>

namespace voxtide::io::dicom {
namespace {

constexpr DicomTag kEndOfItem = 0xFFFE'E00D;
constexpr std::string_view kItemBytes("\xFE\xFF\0\xE0", 4);
constexpr std::array<DicomTag, 3> kPixelTags{0x7FE0'0008, 0x7FE0'0009, kPixelData};
constexpr Index kPreamble = 128;
constexpr int kDeepestSequence = 32;
// A table of 65,536 words is the longest value that is ever looked at.
constexpr Index kLongestValue = 1 << 17;
constexpr Index kLargestInflated = Index{1} << 30;

bool has_long_length(std::string_view type) {
  constexpr std::array<std::string_view, 13> kTypes{"OB", "OD", "OF", "OL", "OV", "OW", "SQ",
                                                    "SV", "UC", "UN", "UR", "UT", "UV"};
  return std::ranges::count(kTypes, type) > 0;
}

class Parser {
 public:
  explicit Parser(const InputFile& file) : file_(file), size_(file.size()) {}

  Header parse() && {
    if (size_ >= kPreamble + 4 && peek(kPreamble + 4).ends_with("DICM")) place_ = kPreamble + 4;
    for (const bool is_implicit = looks_implicit();
         size_ - place_ >= 2 && peek(2) == std::string_view("\2\0", 2);)
      add(read_lead(is_implicit), is_implicit, header_.set, 0);
    const std::string& syntax = header_.set[kTransferSyntax].bytes;
    header_.syntax = syntax.substr(0, syntax.find_first_not_of("0123456789."));
    if (header_.syntax == "1.2.840.10008.1.2.1.99") inflate_the_rest();
    header_.is_big_endian = header_.syntax == "1.2.840.10008.1.2.2";
    for (const bool is_implicit = looks_implicit(); place_ < size_;) {
      const Lead lead = read_lead(is_implicit);
      if (std::ranges::count(kPixelTags, lead.tag) == 0) {
        add(lead, is_implicit, header_.set, 0);
        continue;
      }
      header_.pixel_tag = lead.tag;
      header_.is_in_words = lead.type == "OW";
      header_.is_encapsulated = lead.length == kUndefinedLength;
      header_.pixels = header_.is_encapsulated ? fragments() : std::vector{skip(lead.length)};
      break;
    }
    return std::move(header_);
  }

 private:
  struct Lead {
    DicomTag tag;
    std::string type;
    Index length;
  };

  void require(bool is_sound) const {
    if (!is_sound) fail(file_.path(), "is a DICOM file that is truncated or damaged, at byte {}", place_);
  }

  std::string_view peek(Index count) {
    constexpr Index kBlock = 1 << 13;
    require(count <= size_ - place_);
    if (!header_.inflated.empty()) return std::string_view(header_.inflated).substr(place_, count);
    if (place_ < block_start_ || place_ + count > block_start_ + std::ssize(block_)) {
      block_start_ = place_;
      block_.resize(std::min(std::max(count, kBlock), size_ - place_));
      file_.read_at(place_, std::ssize(block_), block_.data());
    }
    return std::string_view(block_).substr(place_ - block_start_, count);
  }

  Range skip(Index count) {
    require(count <= size_ - place_);
    return {std::exchange(place_, place_ + count), count};
  }

  std::uint32_t number(int width) {
    const std::string_view bytes = peek(width);
    std::uint32_t value = 0;
    for (int k = 0; k < width; ++k)
      value = value << 8 | static_cast<std::uint8_t>(bytes[header_.is_big_endian ? k : width - 1 - k]);
    place_ += width;
    return value;
  }

  // Some files state one encoding and use the other, but no length looks like the two capitals of a type.
  bool looks_implicit() {
    return size_ - place_ < 6 || !std::ranges::all_of(peek(6).substr(4), [](char letter) {
             return letter >= 'A' && letter <= 'Z';
           });
  }

  Lead read_lead(bool is_implicit) {
    const DicomTag group = number(2) << 16;
    const DicomTag tag = group | number(2);
    if (is_implicit || group == (kItem & 0xFFFF'0000)) return {tag, "", number(4)};
    std::string type(peek(2));
    const bool is_long = has_long_length(type);
    skip(is_long ? 4 : 2);
    return {tag, std::move(type), number(is_long ? 4 : 2)};
  }

  void add(const Lead& lead, bool is_implicit, DataSet& set, int depth) {
    Element& element = set[lead.tag] = {};
    const bool is_private = (lead.tag >> 16) % 2 == 1;
    const bool is_untyped = is_implicit || lead.type == "UN";
    if (lead.length == kUndefinedLength && lead.tag == kPixelData) {
      fragments();
    } else if (lead.length == kUndefinedLength ||
               (!is_private &&
                (lead.type == "SQ" || (is_untyped && lead.length >= 8 && peek(4) == kItemBytes)))) {
      element.items = read_items(lead.length, is_untyped, depth + 1);
      if (is_private) element = {};
    } else {
      if (!is_private && lead.length <= kLongestValue) element.bytes = peek(lead.length);
      skip(lead.length);
    }
  }

  // Calls `take` for each element up to the end of that length, or up to its closing tag.
  template <class Take>
  void for_each_lead(Index length, DicomTag closing, bool is_implicit, const Take& take) {
    for (const Index end = length == kUndefinedLength ? INT64_MAX : place_ + length; place_ < end;) {
      const Lead lead = read_lead(is_implicit);
      if (lead.tag == closing) return;
      take(lead);
    }
  }

  std::vector<DataSet> read_items(Index length, bool is_untyped, int depth) {
    if (depth > kDeepestSequence) fail(file_.path(), "nests more than {} DICOM sequences", kDeepestSequence);
    std::vector<DataSet> items;
    for_each_lead(length, kEndOfSequence, true, [&](const Lead& item) {
      require(item.tag == kItem);
      DataSet& set = items.emplace_back();
      const bool is_implicit = is_untyped && looks_implicit();
      for_each_lead(item.length, kEndOfItem, is_implicit,
                    [&](const Lead& lead) { add(lead, is_implicit, set, depth); });
    });
    return items;
  }

  std::vector<Range> fragments() {
    std::vector<Range> ranges;
    for_each_lead(kUndefinedLength, kEndOfSequence, true, [&](const Lead& item) {
      require(item.tag == kItem);
      ranges.push_back(skip(item.length));
    });
    // The first is a table of offsets, which may be empty.
    require(ranges.size() > 1);
    ranges.erase(ranges.begin());
    return ranges;
  }

  void inflate_the_rest() {
    z_stream stream{};
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
    const std::unique_ptr<z_stream, int (*)(z_stream*)> owner(&stream, inflateEnd);
    std::string all;
    std::string piece(1 << 16, ' ');
    for (int code = Z_OK; code != Z_STREAM_END;) {
      const std::string_view input = peek(std::min<Index>(size_ - place_, 1 << 12));
      stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
      stream.avail_in = input.size();
      stream.next_out = reinterpret_cast<Bytef*>(piece.data());
      stream.avail_out = piece.size();
      code = inflate(&stream, Z_NO_FLUSH);
      require(code == Z_OK || code == Z_STREAM_END);
      skip(std::ssize(input) - stream.avail_in);
      all.append(piece, 0, piece.size() - stream.avail_out);
      if (std::ssize(all) > kLargestInflated)
        fail(file_.path(), "is a deflated DICOM file of more than 1 GiB");
    }
    header_.inflated = std::move(all);
    place_ = 0;
    size_ = std::ssize(header_.inflated);
  }

  const InputFile& file_;
  Index size_;
  Index place_ = 0;
  std::string block_;
  Index block_start_ = 0;
  Header header_;
};

}  // namespace

Header read_header(const InputFile& file) { return Parser(file).parse(); }

}  // namespace voxtide::io::dicom
