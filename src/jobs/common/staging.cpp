#include "voxtide/staging.hpp"

#include <deque>

#include "core/checks.hpp"
#include "io/file.hpp"
#include "jobs/common/paths.hpp"
#include "voxtide/job_files.hpp"

namespace voxtide {
namespace fs = std::filesystem;

void require_safe_output(const std::vector<fs::path>& inputs, const fs::path& output,
                         const std::vector<std::string>& names) {
  std::error_code absent;
  if (fs::exists(output, absent) ? !fs::is_directory(output, absent) : has_image_extension(output))
    reject("output must be a folder, not {}", output.string());
  for (const fs::path& input : inputs) {
    if (fs::is_directory(input, absent) && fs::equivalent(input, output, absent))
      reject("output is the folder of slices {}, where the results would pass for slices", input.string());
  }
  for (const std::string& name : names) require_inputs_kept(inputs, {output / name});
}

Staging::Staging(const fs::path& output) : output_(output) {
  make_folder(output);
  std::string pattern = output / ".voxtide-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr)
    io::fail(output, "cannot be written: {}", std::generic_category().message(errno));
  folder_ = pattern;
}

Staging::~Staging() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

void Staging::write(const std::function<void()>& writer) const { write_hidden(folder_, output_, writer); }

void Staging::commit(const std::vector<std::string>& names) const {
  std::deque<AtomicFile> targets;
  for (const std::string& name : names)
    fs::rename(folder_ / name, targets.emplace_back(output_ / name).temporary());
  for (AtomicFile& target : targets) target.commit();
}

}  // namespace voxtide
