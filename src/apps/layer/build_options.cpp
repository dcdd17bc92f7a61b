#include "layer/build_options.h"

#include "clsource/vendor_options.h"
#include "launch/content_store.h"
#include "layer/link.h"
#include "support/files.h"

#include <algorithm>
#include <filesystem>

namespace kloupe::layer {

BuildOptions::BuildOptions(const char *options, cl_device_id device)
    : original(options), words(clsource::splitBuildOptions(text())) {
  if (!device)
    return;
  std::vector<clsource::BuildOption> taken = words;
  const auto platform = query<cl_platform_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  clsource::dropForeignOptions(taken,
                               queryText(driver.clGetPlatformInfo, platform, CL_PLATFORM_NAME));
  if (taken.size() != words.size())
    reduced = clsource::joinBuildOptions(taken);
}

const clsource::BuildOption *BuildOptions::find(std::string_view flag) const {
  const auto found = std::ranges::find(words, flag, &clsource::BuildOption::flag);
  return found == words.end() ? nullptr : &*found;
}

std::string BuildOptions::dialect() const {
  std::vector<clsource::BuildOption> chosen = words;
  std::erase_if(
      chosen, [](const clsource::BuildOption &option) { return !option.flag.starts_with("-cl-"); });
  return clsource::joinBuildOptions(chosen);
}

void BuildOptions::saveTemps(const launch::Program &program,
                             const std::vector<uint8_t> &binary) const {
  static std::atomic<unsigned> serial;
  try {
    std::filesystem::path prefix = find("-save-temps")->value;
    if (!prefix.has_filename() || std::filesystem::is_directory(prefix))
      prefix /= "_temp";
    prefix = std::filesystem::absolute(prefix);
    std::string device = program.device->name.substr(0, 64);
    std::ranges::replace_if(
        device, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    const std::string stem = fmt::format("{}_{}_{}", prefix.string(), serial++, device);

    makeFolder(prefix.parent_path());
    std::string source;
    for (const launch::Unit &unit : program.units)
      source += (source.empty() ? "" : "\n") + launch::joinedSource(unit);
    if (!source.empty())
      writeFile(stem + ".cl", source);
    if (!binary.empty()) {
      writeFile(stem + ".bin", launch::asText(binary));
      ask(protocol::SaveTemps{stem});
    }
  } catch (const std::exception &error) {
    reportTrouble(fmt::format("-save-temps: {}", error.what()));
  }
}

} // namespace kloupe::layer
