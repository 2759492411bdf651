#include "jobs/batch/journal.hpp"

#include <sys/file.h>
#include <unistd.h>
#include <zlib.h>

#include <cstring>
#include <nlohmann/json.hpp>

namespace voxtide::batch {
namespace {

using Json = nlohmann::json;
using Bytes = std::vector<std::uint8_t>;

constexpr int kJournalFormat = 1;

// Before each entry, which is CBOR.
struct Head {
  std::uint64_t size;
  std::uint64_t checksum;
};

std::uint64_t checksum_of(const Bytes& bytes) { return crc32_z(0, bytes.data(), bytes.size()); }

Json to_json(const Column& column) {
  Bytes bytes;
  std::visit(
      [&]<class T>(const std::vector<T>& values) {
        if constexpr (std::is_arithmetic_v<T>) {
          const auto* start = reinterpret_cast<const std::uint8_t*>(values.data());
          bytes.assign(start, start + values.size() * sizeof(T));
        }
      },
      column.values);
  return Json::array({column.name, column.values.index(), Json::binary(std::move(bytes))});
}

template <class T>
std::vector<T> values_of(const Bytes& bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  std::copy_n(bytes.begin(), values.size() * sizeof(T), reinterpret_cast<std::uint8_t*>(values.data()));
  return values;
}

Column column_of(const Json& json) {
  const Bytes& bytes = json.at(2).get_binary();
  if (json.at(1) == 0) return {json.at(0), values_of<std::int64_t>(bytes)};
  if (json.at(1) == 1) return {json.at(0), values_of<double>(bytes)};
  return {json.at(0), bytes};
}

// Calls `visit(name, member)` for each member that is stored as it is.
template <class AnEntry, class Visit>
void for_each_member(AnEntry& entry, const Visit& visit) {
  visit("key", entry.key);
  visit("result_name", entry.result_name);
  visit("written", entry.written);
  visit("warnings", entry.result.warnings);
  visit("count", entry.result.count);
  visit("channel", entry.result.channel);
  visit("unit", entry.result.unit);
  visit("saturation", entry.result.saturation);
  visit("edge_width", entry.result.edge_width);
  visit("spacing", entry.result.parameters.spacing);
}

Bytes encode(const Entry& entry) {
  Json json{{"format", kJournalFormat}, {"parameters", Json::object()}, {"objects", Json::array()}};
  for_each_member(entry, [&](const char* name, const auto& member) { json[name] = member; });
  for (const NucleiParameter& parameter : nuclei_parameters()) {
    if (const auto value = entry.result.parameters.*parameter.member)
      json["parameters"][parameter.name] = *value;
  }
  for (const Column& column : entry.objects.columns) json["objects"].push_back(to_json(column));
  return Json::to_cbor(json);
}

Entry decode(const Bytes& bytes, const io::Path& path) {
  const Json json = Json::from_cbor(bytes);
  if (json.at("format") != kJournalFormat)
    io::fail(path, "is from a stopped run of a later version of voxtide");
  Entry entry;
  for_each_member(entry, [&](const char* name, auto& member) { json.at(name).get_to(member); });
  const Json& chosen = json.at("parameters");
  for (const NucleiParameter& parameter : nuclei_parameters()) {
    if (chosen.contains(parameter.name))
      entry.result.parameters.*parameter.member = chosen[parameter.name].get<double>();
  }
  for (const Json& column : json.at("objects")) entry.objects.columns.push_back(column_of(column));
  return entry;
}

[[noreturn]] void fail_to_write(const io::Path& path) {
  io::fail(path, "cannot be written: {}", std::generic_category().message(errno));
}

}  // namespace

Journal::Journal(io::Path path) : path_(std::move(path)), stream_(std::fopen(path_.c_str(), "a+be")) {
  if (!stream_) fail_to_write(path_);
  // Some network file systems have no locks, which must not stop the run.
  if (flock(fileno(stream_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    io::fail(path_.parent_path().parent_path(), "another run is writing to this folder");
  while (const std::optional<Bytes> bytes = bytes_at(size_)) {
    earlier_[decode(*bytes, path_).key] = size_;
    size_ += static_cast<Index>(sizeof(Head) + bytes->size());
  }
  if (ftruncate(fileno(stream_.get()), size_) != 0) fail_to_write(path_);
}

Index Journal::append(const Entry& entry) {
  const Bytes bytes = encode(entry);
  const Head head{bytes.size(), checksum_of(bytes)};
  std::FILE* stream = stream_.get();
  if (std::fwrite(&head, sizeof head, 1, stream) != 1 ||
      std::fwrite(bytes.data(), bytes.size(), 1, stream) != 1 || std::fflush(stream) != 0)
    fail_to_write(path_);
  return std::exchange(size_, size_ + static_cast<Index>(sizeof head + bytes.size()));
}

Entry Journal::read(Index place) const {
  const std::optional<Bytes> bytes = bytes_at(place);
  if (!bytes) io::fail(path_, "was changed during the run");
  return decode(*bytes, path_);
}

std::optional<Bytes> Journal::bytes_at(Index place) const {
  const int file = fileno(stream_.get());
  Head head{};
  if (pread(file, &head, sizeof head, place) != sizeof head) return std::nullopt;
  if (head.size == 0 || head.size > static_cast<std::uint64_t>(lseek(file, 0, SEEK_END))) return std::nullopt;
  Bytes bytes(head.size);
  const bool is_whole =
      pread(file, bytes.data(), bytes.size(), place + Index{sizeof head}) == std::ssize(bytes);
  return is_whole && checksum_of(bytes) == head.checksum ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace voxtide::batch
