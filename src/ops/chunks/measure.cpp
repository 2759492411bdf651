#include "ops/chunks/notes.hpp"
#include "ops/measure/columns.hpp"
#include "ops/measure/steps.hpp"

namespace voxtide {

using namespace measuring;
using namespace tiles;

Chunks::Note Chunks::list_labels(const ImageView& labels, const Context& context) {
  return note_of(labels_in(labels, context));
}

Chunks::Notes Chunks::share_labels(const Notes& lists) {
  std::vector<Labels> all(lists.size());
  for (std::size_t chunk = 0; chunk < all.size(); ++chunk) NoteReader{lists[chunk]}(all[chunk]);
  Notes shared;
  for (const Labels& labels : shared_labels(std::move(all), {})) shared.push_back(note_of(labels));
  return shared;
}

Chunks::Note Chunks::measure(Index chunk, const ImageView& labels, const std::vector<Channel>& intensity,
                             const MeasureOptions& options, const Note& shared,
                             const Context& context) const {
  require_box(labels, grid_->box(chunk), grid_->rank());
  Setting setting = setting_of(labels, intensity, options);
  setting.shape = grid_->shape();
  Labels split;
  NoteReader{shared}(split);
  std::vector<ImageView> channels;
  channels.reserve(intensity.size());
  for (const Channel& channel : intensity) channels.push_back(channel.image);
  const Measured measured = measure_tile(setting, grid_->box(chunk), labels, channels, split, context);
  Note note = note_of(setting.spacing, setting.names, measured.shared.runs, measured.shared.sums);
  for (const Column& column : measured.table.columns)
    std::visit([&](const auto& values) { tiles::pack(note, values); }, column.values);
  return note;
}

Table Chunks::join_tables(const Notes& measured, const Context& context) const {
  Setting setting{grid_->shape()};
  std::vector<Measured> all(measured.size());
  for (std::size_t chunk = 0; chunk < all.size(); ++chunk) {
    NoteReader read(measured[chunk]);
    read(setting.spacing, setting.names, all[chunk].shared.runs, all[chunk].shared.sums);
    all[chunk].table = Columns(0, grid_->rank(), setting.names, context).table;
    for (Column& column : all[chunk].table.columns) std::visit(std::ref(read), column.values);
  }
  return join_tiles(setting, std::move(all), context);
}

}  // namespace voxtide
