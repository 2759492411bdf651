#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace voxtide::io {

/// Makes one zlib stream with ISA-L, which is several times as fast as zlib or libdeflate, above all on
/// labels.
class Deflater {
 public:
  Deflater();
  Deflater(const Deflater&) = delete;
  Deflater& operator=(const Deflater&) = delete;
  ~Deflater();

  /// Takes the next bytes, and returns what is ready of the stream: after the last, all the rest.
  std::string compress(std::string_view bytes, bool is_last);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace voxtide::io
