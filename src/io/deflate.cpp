#include "io/deflate.hpp"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <array>

#include "voxtide/error.hpp"

namespace voxtide::io {

struct Deflater::State {
  isal_zstream stream;
  std::array<std::uint8_t, ISAL_DEF_LVL1_DEFAULT> tables;
  std::array<std::uint8_t, 1 << 16> out;
};

Deflater::Deflater() : state_(std::make_unique<State>()) {
  isal_zstream& stream = state_->stream;
  isal_deflate_init(&stream);
  stream.gzip_flag = IGZIP_ZLIB;
  stream.level = 1;
  stream.level_buf = state_->tables.data();
  stream.level_buf_size = state_->tables.size();
}

Deflater::~Deflater() = default;

std::string Deflater::compress(std::string_view bytes, bool is_last) {
  constexpr std::size_t kMostAtOnce = 1 << 30;
  isal_zstream& stream = state_->stream;
  std::string compressed;
  while (!bytes.empty() || (is_last && stream.internal_state.state != ZSTATE_END)) {
    const std::size_t offered = std::min(bytes.size(), kMostAtOnce);
    // It only reads its input.
    stream.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()));
    stream.avail_in = offered;
    stream.end_of_stream = is_last && offered == bytes.size() ? 1 : 0;
    stream.next_out = state_->out.data();
    stream.avail_out = state_->out.size();
    if (isal_deflate(&stream) != COMP_OK) throw Error("ISA-L could not compress");
    compressed.append(reinterpret_cast<const char*>(state_->out.data()),
                      state_->out.size() - stream.avail_out);
    bytes.remove_prefix(offered - stream.avail_in);
  }
  return compressed;
}

}  // namespace voxtide::io
